import assert from 'node:assert/strict';
import test from 'node:test';
import { can } from '../src/roles.js';

test('readers only read', () => {
  assert.equal(can('reader', 'publish'), false);
});
