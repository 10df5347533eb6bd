import assert from 'node:assert/strict';
import test from 'node:test';
import { next } from '../src/flow.js';

test('a paid order ships', () => {
  assert.equal(next('paid', 'ship'), 'shipped');
});
