import assert from 'node:assert/strict';
import test from 'node:test';
import { csvField } from '../src/csv.js';

test('a comma is quoted', () => {
  assert.equal(csvField('a,b'), '"a,b"');
});
