import assert from 'node:assert/strict';
import test from 'node:test';
import { maskCard } from '../src/mask.js';

test('the length is kept', () => {
  assert.equal(maskCard('12345678').length, 8);
});
