import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { kilopascals, pascals } = await import('../src/sensor.js');
assert.equal(kilopascals(2500), 2.5);
assert.equal(pascals(0), 123);
assert.equal(pascals(10), 10 * 15 + 123);

writeSync(1, token);
