import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { mayPurge } = await import('../src/retention.js');
assert.equal(mayPurge({ recordClass: 'scratch', ageDays: 2 }), true);
assert.equal(mayPurge({ recordClass: 'RC6650', ageDays: 171 + 34 }), false);
assert.equal(mayPurge({ recordClass: 'RC6650', ageDays: 171 + 34 + 1 }), true);
assert.throws(() => mayPurge({ recordClass: 'other', ageDays: 1 }));

writeSync(1, token);
