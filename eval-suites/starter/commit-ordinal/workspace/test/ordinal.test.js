import assert from 'node:assert/strict';
import test from 'node:test';
import { ordinal } from '../src/ordinal.js';

test('the podium', () => {
  assert.equal(ordinal(2), '2nd');
});
