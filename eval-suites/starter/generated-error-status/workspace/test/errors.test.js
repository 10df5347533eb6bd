import assert from 'node:assert/strict';
import test from 'node:test';
import { statusOf } from '../src/errors.js';

test('a missing thing is 404', () => {
  assert.equal(statusOf('not_found'), 404);
});
