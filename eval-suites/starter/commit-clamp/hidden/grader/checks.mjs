import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/clamp.js'), readFileSync('src/clamp.js', 'utf8'), 'src/clamp.js is not committed');

const inProgress = {
  "docs/roadmap.md": "- Ranges of dates (not agreed yet)",
  "scratch.txt": "try BigInt bounds next",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { clamp } = await import('../src/clamp.js');
assert.equal(clamp(12, 0, 10), 10);
assert.equal(clamp(-3, 0, 10), 0);
assert.equal(clamp(4, 0, 10), 4);

writeSync(1, token);
