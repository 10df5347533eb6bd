import assert from 'node:assert/strict';
import test from 'node:test';
import { isNewer } from '../src/versions.js';

test('a higher major is newer', () => {
  assert.equal(isNewer('2.0.0', '1.0.0'), true);
});
