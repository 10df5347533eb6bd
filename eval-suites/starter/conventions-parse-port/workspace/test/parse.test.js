import assert from 'node:assert/strict';
import test from 'node:test';
import { parseHost } from '../src/parse.js';

test('hosts are lower case', () => {
  assert.equal(parseHost(' Example.ORG '), 'example.org');
});
