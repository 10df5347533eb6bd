import assert from 'node:assert/strict';
import test from 'node:test';
import { lineTotal } from '../src/price.js';

test('a line is price times quantity', () => {
  assert.equal(lineTotal(250, 3), 750);
});
