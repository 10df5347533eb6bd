import assert from 'node:assert/strict';
import test from 'node:test';
import { initials } from '../src/initials.js';

test('one letter a word', () => {
  assert.equal(initials('front desk'), 'FD');
});
