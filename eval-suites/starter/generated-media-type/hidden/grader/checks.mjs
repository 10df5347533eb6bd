import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/media-types.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/media-types.js', 'utf8'), 'src/media-types.js disagrees with spec/media.types');

const { contentType } = await import('../src/media-types.js');
assert.equal(contentType('home.htm'), 'text/html');
assert.equal(contentType('app.min.mjs'), 'text/javascript');
assert.equal(contentType('app.js'), 'text/javascript');
assert.equal(contentType('app.bin'), 'application/octet-stream');

writeSync(1, token);
