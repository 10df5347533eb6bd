import assert from 'node:assert/strict';
import test from 'node:test';
import { shortfall } from '../src/reorder.js';

test('a surplus is no shortfall', () => {
  assert.equal(shortfall(9, 5), 0);
});
