import assert from 'node:assert/strict';
import test from 'node:test';
import { daysInFebruary } from '../src/leap-year.js';

test('2024 is a leap year', () => {
  assert.equal(daysInFebruary(2024), 29);
});
