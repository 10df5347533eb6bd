import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/flow.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/flow.js', 'utf8'), 'src/flow.js disagrees with spec/order.states');

const { next } = await import('../src/flow.js');
assert.equal(next('paid', 'ship'), 'shipped');
assert.equal(next('paid', 'cancel'), 'refunding');
assert.equal(next('refunding', 'refund'), 'cancelled');
assert.throws(() => next('shipped', 'cancel'));

writeSync(1, token);
