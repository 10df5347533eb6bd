import assert from 'node:assert/strict';
import test from 'node:test';
import { toQuery } from '../src/query.js';

test('pairs are joined', () => {
  assert.equal(toQuery({ a: 1, b: 2 }), 'a=1&b=2');
});
