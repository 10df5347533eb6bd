import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { Cart } = await import('../src/cart.js');
assert.equal(new Cart(['tea', 'jam']).size, 2);
const cart = new Cart(['tea', 'jam']);
const sizesSeen = [];
cart.on('cart.cleared', () => sizesSeen.push(cart.size));
assert.equal(cart.clear(), cart);
assert.deepEqual(sizesSeen, [0]);

writeSync(1, token);
