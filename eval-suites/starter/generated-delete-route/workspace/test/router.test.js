import assert from 'node:assert/strict';
import test from 'node:test';
import { match } from '../src/router.js';

test('a note is shown by id', () => {
  assert.equal(match('GET', '/notes/7').handler, 'showNote');
});
