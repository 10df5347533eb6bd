import assert from 'node:assert/strict';
import test from 'node:test';
import { frame } from '../src/frame.js';

test('the opcode takes two bytes', () => {
  assert.deepEqual(frame(258, [9]), [1, 2, 9]);
});
