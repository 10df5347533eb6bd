import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { accepts } = await import('../src/tolerance.js');
assert.equal(accepts('gauge', 1002), false);
const widths = [-35 - 1, -35, 35, 35 + 1].map((error) => 27 + error);
assert.deepEqual(widths.map((width) => accepts('DWG-8874', width)), [false, true, true, false]);

writeSync(1, token);
