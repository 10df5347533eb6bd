import assert from 'node:assert/strict';
import test from 'node:test';
import { loadSettings } from '../src/settings.js';

test('production follows NODE_ENV', () => {
  assert.equal(loadSettings({ NODE_ENV: 'production' }).production, true);
});
