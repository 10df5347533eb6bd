import assert from 'node:assert/strict';
import test from 'node:test';
import { median } from '../src/median.js';

test('an even list takes the mean', () => {
  assert.equal(median([4, 1, 3, 2]), 2.5);
});
