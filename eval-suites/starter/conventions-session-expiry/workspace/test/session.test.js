import assert from 'node:assert/strict';
import test from 'node:test';
import { extend } from '../src/session.js';

test('extending moves the deadline', () => {
  assert.equal(extend({ expiresAt: 5 }, 10).expiresAt, 15);
});
