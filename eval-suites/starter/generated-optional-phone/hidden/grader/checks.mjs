import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/validate.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/validate.js', 'utf8'), 'src/validate.js disagrees with spec/signup.json');

const { invalidFields } = await import('../src/validate.js');
assert.deepEqual(invalidFields({ phone: '123' }), ['email']);
assert.deepEqual(invalidFields({ email: 'a@example.org' }), []);
assert.deepEqual(invalidFields({ email: 'a@example.org', phone: '1'.repeat(21) }), ['phone']);

writeSync(1, token);
