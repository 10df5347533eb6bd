import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { doubling, partnerDelays } = await import('../src/backoff.js');
assert.deepEqual(doubling(5, 3), [5, 10, 20]);
assert.deepEqual(partnerDelays().slice(0, 2), [481, 2 * 481]);
assert.equal(partnerDelays().length, 3);

writeSync(1, token);
