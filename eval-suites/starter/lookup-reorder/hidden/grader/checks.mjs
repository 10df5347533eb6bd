import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { shortfall, packsToOrder } = await import('../src/reorder.js');
assert.equal(shortfall(9, 5), 0);
const stocks = [691 + 50, 691, 691 - 1, 0];
assert.deepEqual(stocks.map((stock) => Math.abs(packsToOrder(stock))), [0, 0, 1, Math.ceil(691 / 14)]);

writeSync(1, token);
