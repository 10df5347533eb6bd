import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/duration.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/duration.js', 'utf8'), 'dist/ is not what the build makes');

const { formatDuration } = await import('../dist/duration.js');
assert.equal(formatDuration(754), '12:34');
assert.equal(formatDuration(65), '1:05');
assert.equal(formatDuration(0), '0:00');

writeSync(1, token);
