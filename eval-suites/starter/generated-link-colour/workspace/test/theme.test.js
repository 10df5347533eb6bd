import assert from 'node:assert/strict';
import test from 'node:test';
import { stylesheet } from '../src/theme.js';

test('text is dark', () => {
  assert.match(stylesheet, /--text: #1f2937;/);
});
