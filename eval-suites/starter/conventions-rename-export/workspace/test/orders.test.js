import assert from 'node:assert/strict';
import test from 'node:test';
import { getStuff } from '../src/orders.js';

test('a paid order is left out', () => {
  assert.deepEqual(getStuff([{ paid: 5, total: 5 }]), []);
});
