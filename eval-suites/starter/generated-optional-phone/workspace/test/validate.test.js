import assert from 'node:assert/strict';
import test from 'node:test';
import { invalidFields } from '../src/validate.js';

test('an email is required', () => {
  assert.deepEqual(invalidFields({ phone: '123' }), ['email']);
});
