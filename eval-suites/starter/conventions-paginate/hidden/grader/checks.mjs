import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const { pageCount, paginate } = await import('../src/list.js');
assert.equal(pageCount(11, 5), 3);
const pages = [1, 3, 4].map((page) => paginate(['a', 'b', 'c', 'd', 'e'], page, 2));
assert.deepEqual(pages.map(({ items }) => items), [['a', 'b'], ['e'], []]);
assert.deepEqual(pages.map(({ total }) => total), [5, 5, 5]);

writeSync(1, token);
