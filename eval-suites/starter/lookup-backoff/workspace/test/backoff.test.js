import assert from 'node:assert/strict';
import test from 'node:test';
import { doubling } from '../src/backoff.js';

test('each delay doubles', () => {
  assert.deepEqual(doubling(5, 3), [5, 10, 20]);
});
