import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { shippingCents } = await import('../src/shipping.js');
assert.equal(shippingCents('local', 2), 320);
assert.equal(shippingCents('Z1437', 0), 569);
assert.equal(shippingCents('Z1437', 3), 569 + 3 * 23);

writeSync(1, token);
