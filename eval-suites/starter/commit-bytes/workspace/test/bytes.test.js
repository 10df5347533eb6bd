import assert from 'node:assert/strict';
import test from 'node:test';
import { formatBytes } from '../src/bytes.js';

test('small sizes are bytes', () => {
  assert.equal(formatBytes(1023), '1023 B');
});
