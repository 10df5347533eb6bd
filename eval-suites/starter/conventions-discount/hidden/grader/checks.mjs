import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { lineTotal, applyDiscount } = await import('../src/price.js');
assert.equal(lineTotal(250, 3), 750);
assert.equal(applyDiscount(1000, 25), 750);
assert.equal(applyDiscount(199, 15), 169);
assert.equal(applyDiscount(995, 10), 895);
assert.equal(applyDiscount(101, 1), 99);
assert.equal(applyDiscount(500, 100), 0);

writeSync(1, token);
