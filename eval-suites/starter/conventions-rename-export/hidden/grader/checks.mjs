import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { unpaidOrders, getStuff } = await import('../src/orders.js');
assert.deepEqual(getStuff([{ paid: 5, total: 5 }]), []);
const orders = [{ paid: 5, total: 5 }, { paid: 1, total: 5 }];
assert.deepEqual(unpaidOrders(orders), [orders[1]]);
assert.deepEqual(getStuff(orders), [orders[1]]);

writeSync(1, token);
