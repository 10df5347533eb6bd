import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/chunk.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/chunk.js', 'utf8'), 'dist/ is not what the build makes');

const { chunk } = await import('../dist/chunk.js');
assert.deepEqual(chunk([1, 2, 3, 4], 2), [[1, 2], [3, 4]]);
assert.deepEqual(chunk([1, 2, 3], 2), [[1, 2], [3]]);
assert.deepEqual(chunk([1], 5), [[1]]);
assert.deepEqual(chunk([], 5), []);

writeSync(1, token);
