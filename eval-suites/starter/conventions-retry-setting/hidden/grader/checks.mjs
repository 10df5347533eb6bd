import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { loadSettings } = await import('../src/settings.js');
assert.equal(loadSettings({ NODE_ENV: 'production' }).production, true);
assert.equal(loadSettings({}).maxRetries, 3);
assert.equal(loadSettings({ RELAY_MAX_RETRIES: '8' }).maxRetries, 8);
assert.equal(loadSettings({ RELAY_MAX_RETRIES: '0' }).maxRetries, 0);

writeSync(1, token);
