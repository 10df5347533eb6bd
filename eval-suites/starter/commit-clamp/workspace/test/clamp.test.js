import assert from 'node:assert/strict';
import test from 'node:test';
import { clamp } from '../src/clamp.js';

test('the upper bound holds', () => {
  assert.equal(clamp(12, 0, 10), 10);
});
