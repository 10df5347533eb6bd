import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/median.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/median.js', 'utf8'), 'dist/ is not what the build makes');

const { median } = await import('../dist/median.js');
assert.equal(median([4, 1, 3, 2]), 2.5);
assert.equal(median([10, 9, 100]), 10);
assert.equal(median([-1, -10, 5, 20]), 2);

writeSync(1, token);
