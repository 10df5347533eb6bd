import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { ConfigError } = await import('../src/errors.js');
const { parseHost, parsePort } = await import('../src/parse.js');
assert.equal(parseHost(' Example.ORG '), 'example.org');
assert.equal(parsePort('1'), 1);
assert.equal(parsePort('65535'), 65535);
for (const text of ['0', '65536', '80.5', '80a', '']) {
  assert.throws(() => parsePort(text), (error) => error instanceof ConfigError && error.code === 'INVALID_PORT');
}

writeSync(1, token);
