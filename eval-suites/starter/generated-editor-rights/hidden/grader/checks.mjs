import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/roles.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/roles.js', 'utf8'), 'src/roles.js disagrees with docs/roles.md');

const { can } = await import('../src/roles.js');
assert.equal(can('reader', 'publish'), false);
assert.deepEqual(['read', 'publish', 'delete'].map((action) => can('editor', action)), [true, true, false]);
assert.equal(can('admin', 'delete'), true);

writeSync(1, token);
