import assert from 'node:assert/strict';
import test from 'node:test';
import { Cart } from '../src/cart.js';

test('the size counts items', () => {
  assert.equal(new Cart(['tea', 'jam']).size, 2);
});
