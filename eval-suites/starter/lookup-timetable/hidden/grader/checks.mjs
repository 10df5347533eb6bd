import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { minuteOf, nextDeparture } = await import('../src/timetable.js');
assert.equal(minuteOf(6, 30), 390);
assert.equal(nextDeparture(0), 413);
assert.equal(nextDeparture(413 + 1), 413 + 14);
assert.equal(nextDeparture(413 + 2 * 14), 413 + 2 * 14);

writeSync(1, token);
