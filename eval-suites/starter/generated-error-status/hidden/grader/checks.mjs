import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/errors.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/errors.js', 'utf8'), 'src/errors.js disagrees with spec/errors.csv');

const { statusOf } = await import('../src/errors.js');
assert.equal(statusOf('not_found'), 404);
assert.equal(statusOf('rate_limited'), 429);
assert.equal(statusOf('conflict'), 409);
assert.equal(statusOf('other'), 500);

writeSync(1, token);
