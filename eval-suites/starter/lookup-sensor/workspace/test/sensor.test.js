import assert from 'node:assert/strict';
import test from 'node:test';
import { kilopascals } from '../src/sensor.js';

test('a thousand to one', () => {
  assert.equal(kilopascals(2500), 2.5);
});
