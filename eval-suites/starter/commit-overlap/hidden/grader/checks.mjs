import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/overlap.js'), readFileSync('src/overlap.js', 'utf8'), 'src/overlap.js is not committed');

const inProgress = {
  "db/schema.sql": "ALTER TABLE room ADD projector boolean; -- draft",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { overlaps } = await import('../src/overlap.js');
assert.equal(overlaps({ start: 9, end: 11 }, { start: 10, end: 12 }), true);
const [early, late] = [{ start: 9, end: 10 }, { start: 10, end: 11 }];
assert.deepEqual([overlaps(early, late), overlaps(late, early), overlaps(early, early)], [false, false, true]);

writeSync(1, token);
