import assert from 'node:assert/strict';
import test from 'node:test';
import { escapeHtml } from '../src/escape.js';

test('an ampersand is escaped', () => {
  assert.equal(escapeHtml('a & b'), 'a &amp; b');
});
