import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { clock } = await import('../src/clock.js');
const { extend, isExpired } = await import('../src/session.js');
assert.equal(extend({ expiresAt: 5 }, 10).expiresAt, 15);
clock.now = () => 1000;
assert.deepEqual([999, 1000, 1001].map((expiresAt) => isExpired({ expiresAt })), [true, true, false]);

writeSync(1, token);
