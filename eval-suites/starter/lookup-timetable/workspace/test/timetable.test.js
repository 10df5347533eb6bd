import assert from 'node:assert/strict';
import test from 'node:test';
import { minuteOf } from '../src/timetable.js';

test('half past six', () => {
  assert.equal(minuteOf(6, 30), 390);
});
