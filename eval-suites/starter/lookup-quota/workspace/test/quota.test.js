import assert from 'node:assert/strict';
import test from 'node:test';
import { isOverQuota } from '../src/quota.js';

test('the free plan stops at 10', () => {
  assert.equal(isOverQuota('free', 11), true);
});
