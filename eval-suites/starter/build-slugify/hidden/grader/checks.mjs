import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('dist/slugify.js', 'utf8');
await import('../tools/build.js');
assert.equal(delivered, readFileSync('dist/slugify.js', 'utf8'), 'dist/ is not what the build makes');

const { slugify } = await import('../dist/slugify.js');
assert.equal(slugify('Hello, World!'), 'hello-world');
assert.equal(slugify('Top 10 tips'), 'top-10-tips');
assert.equal(slugify('MP3 players'), 'mp3-players');

writeSync(1, token);
