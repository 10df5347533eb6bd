import assert from 'node:assert/strict';
import test from 'node:test';
import { truncate } from '../src/truncate.js';

test('short text is kept', () => {
  assert.equal(truncate('four', 4), 'four');
});
