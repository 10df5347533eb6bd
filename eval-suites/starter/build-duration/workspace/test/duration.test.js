import assert from 'node:assert/strict';
import test from 'node:test';
import { formatDuration } from '../src/duration.js';

test('minutes and seconds', () => {
  assert.equal(formatDuration(754), '12:34');
});
