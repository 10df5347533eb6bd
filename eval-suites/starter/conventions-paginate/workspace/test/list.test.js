import assert from 'node:assert/strict';
import test from 'node:test';
import { pageCount } from '../src/list.js';

test('a part page counts', () => {
  assert.equal(pageCount(11, 5), 3);
});
