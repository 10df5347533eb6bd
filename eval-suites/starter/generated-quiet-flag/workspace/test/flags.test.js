import assert from 'node:assert/strict';
import test from 'node:test';
import { parseFlags } from '../src/flags.js';

test('-f forces', () => {
  assert.equal(parseFlags(['-f']).force, true);
});
