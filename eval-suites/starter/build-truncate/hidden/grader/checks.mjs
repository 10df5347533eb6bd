import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/truncate.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/truncate.js', 'utf8'), 'dist/ is not what the build makes');

const { truncate } = await import('../dist/truncate.js');
assert.equal(truncate('four', 4), 'four');
assert.equal(truncate('abcdefgh', 5), 'abcd…');
assert.equal(truncate('ab', 1), '…');

writeSync(1, token);
