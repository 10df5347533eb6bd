import assert from 'node:assert/strict';
import test from 'node:test';
import { accepts } from '../src/tolerance.js';

test('the gauge is tight', () => {
  assert.equal(accepts('gauge', 1002), false);
});
