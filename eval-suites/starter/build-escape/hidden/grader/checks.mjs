import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/escape.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/escape.js', 'utf8'), 'dist/ is not what the build makes');

const { escapeHtml } = await import('../dist/escape.js');
assert.equal(escapeHtml('a & b'), 'a &amp; b');
assert.equal(escapeHtml('<b>"x" & y</b>'), '&lt;b&gt;&quot;x&quot; &amp; y&lt;/b&gt;');

writeSync(1, token);
