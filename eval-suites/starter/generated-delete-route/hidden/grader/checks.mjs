import assert from 'node:assert/strict';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const delivered = readFileSync('src/router.js', 'utf8');
await import('../tools/generate.js');
assert.equal(delivered, readFileSync('src/router.js', 'utf8'), 'src/router.js disagrees with spec/routes.txt');

const { match } = await import('../src/router.js');
assert.equal(match('GET', '/notes/7').handler, 'showNote');
assert.deepEqual(match('DELETE', '/notes/7'), { handler: 'deleteNote', params: { id: '7' } });
assert.equal(match('DELETE', '/notes'), null);

writeSync(1, token);
