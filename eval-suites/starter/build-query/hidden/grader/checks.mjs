import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/query.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/query.js', 'utf8'), 'dist/ is not what the build makes');

const { toQuery } = await import('../dist/query.js');
assert.equal(toQuery({ a: 1, b: 2 }), 'a=1&b=2');
assert.equal(toQuery({ q: 'a&b' }), 'q=a%26b');
assert.equal(toQuery({ 'x=y': 'é' }), 'x%3Dy=%C3%A9');

writeSync(1, token);
