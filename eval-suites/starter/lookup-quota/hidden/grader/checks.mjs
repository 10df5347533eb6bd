import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { isOverQuota } = await import('../src/quota.js');
assert.equal(isOverQuota('free', 11), true);
assert.equal(isOverQuota('plan-3781', 728), false);
assert.equal(isOverQuota('plan-3781', 728 + 1), true);

writeSync(1, token);
