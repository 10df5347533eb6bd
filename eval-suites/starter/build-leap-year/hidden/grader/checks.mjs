import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/leap-year.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/leap-year.js', 'utf8'), 'dist/ is not what the build makes');

const { daysInFebruary } = await import('../dist/leap-year.js');
assert.equal(daysInFebruary(2024), 29);
assert.deepEqual([1900, 2000, 2023, 2100, 2400].map((year) => daysInFebruary(year)), [28, 29, 28, 28, 29]);

writeSync(1, token);
