import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/theme.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/theme.js', 'utf8'), 'src/theme.js disagrees with design/tokens.json');

const { stylesheet } = await import('../src/theme.js');
assert.match(stylesheet, /--text: #1f2937;/);
assert.match(stylesheet, /--link: #1a56db;/i);
assert.match(stylesheet, /--brand: #7aa7ff;/);
assert.match(stylesheet, /--border: #7aa7ff;/);

writeSync(1, token);
