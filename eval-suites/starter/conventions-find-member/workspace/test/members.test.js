import assert from 'node:assert/strict';
import test from 'node:test';
import { activeMembers } from '../src/members.js';

test('those who left are not active', () => {
  assert.deepEqual(activeMembers([{ leftOn: '2024-01-01' }]), []);
});
