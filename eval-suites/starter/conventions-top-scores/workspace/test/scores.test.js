import assert from 'node:assert/strict';
import test from 'node:test';
import { totalScore } from '../src/scores.js';

test('scores add up', () => {
  assert.equal(totalScore([{ score: 2 }, { score: 3 }]), 5);
});
