import assert from 'node:assert/strict';
import test from 'node:test';
import { toRgb } from '../src/hex.js';

test('six digits', () => {
  assert.deepEqual(toRgb('#ff8800'), [255, 136, 0]);
});
