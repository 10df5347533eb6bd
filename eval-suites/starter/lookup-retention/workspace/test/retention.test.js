import assert from 'node:assert/strict';
import test from 'node:test';
import { mayPurge } from '../src/retention.js';

test('scratch goes after a day', () => {
  assert.equal(mayPurge({ recordClass: 'scratch', ageDays: 2 }), true);
});
