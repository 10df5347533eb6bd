import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { frame, encodeMsg4512 } = await import('../src/frame.js');
assert.deepEqual(frame(258, [9]), [1, 2, 9]);
assert.deepEqual(encodeMsg4512([7]), [677 >> 8, 677 & 0xff, 7, ...Array(37 - 1).fill(0)]);

writeSync(1, token);
