import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/flags.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/flags.js', 'utf8'), 'src/flags.js disagrees with spec/flags.json');

const { usage, parseFlags } = await import('../src/flags.js');
assert.equal(parseFlags(['-f']).force, true);
assert.deepEqual([['-q'], ['--quiet'], ['-v']].map((args) => parseFlags(args).quiet), [true, true, false]);
assert.match(usage, /--quiet +Print only errors/);

writeSync(1, token);
