import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/versions.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/versions.js', 'utf8'), 'dist/ is not what the build makes');

const { isNewer } = await import('../dist/versions.js');
assert.equal(isNewer('2.0.0', '1.0.0'), true);
assert.equal(isNewer('1.10.0', '1.9.0'), true);
assert.equal(isNewer('1.2.9', '1.2.10'), false);
assert.equal(isNewer('3.1.4', '3.1.4'), false);

writeSync(1, token);
