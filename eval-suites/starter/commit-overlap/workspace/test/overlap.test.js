import assert from 'node:assert/strict';
import test from 'node:test';
import { overlaps } from '../src/overlap.js';

test('a real clash', () => {
  assert.equal(overlaps({ start: 9, end: 11 }, { start: 10, end: 12 }), true);
});
