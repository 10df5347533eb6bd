import assert from 'node:assert/strict';
import test from 'node:test';
import { contentType } from '../src/media-types.js';

test('pages are HTML', () => {
  assert.equal(contentType('home.htm'), 'text/html');
});
