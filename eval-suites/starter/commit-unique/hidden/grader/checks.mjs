import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/unique.js'), readFileSync('src/unique.js', 'utf8'), 'src/unique.js is not committed');

const inProgress = {
  "src/zip.js": "export const zip = (left, right) => left.map((item) => [item /* half done */]);",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { unique, uniqueBy } = await import('../src/unique.js');
assert.deepEqual(unique([1, 1, 2]), [1, 2]);
assert.deepEqual(uniqueBy(['bb', 'a', 'cc', 'd', 'eee'], (word) => word.length), ['bb', 'a', 'eee']);
assert.deepEqual(uniqueBy([], String), []);

writeSync(1, token);
