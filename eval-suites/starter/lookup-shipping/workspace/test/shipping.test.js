import assert from 'node:assert/strict';
import test from 'node:test';
import { shippingCents } from '../src/shipping.js';

test('a local parcel', () => {
  assert.equal(shippingCents('local', 2), 320);
});
