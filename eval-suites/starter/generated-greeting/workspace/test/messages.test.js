import assert from 'node:assert/strict';
import test from 'node:test';
import { messages } from '../src/messages.js';

test('the welcome has the name', () => {
  assert.equal(messages.welcome({ name: 'Gast' }), 'Willkommen, Gast');
});
