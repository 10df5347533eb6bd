import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/hex.js'), readFileSync('src/hex.js', 'utf8'), 'src/hex.js is not committed');

const inProgress = {
  "demo/page.html": "<p>New picker goes here</p>",
  "demo/picker.css": ".picker { outline: 1px dashed red; }",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { toRgb } = await import('../src/hex.js');
assert.deepEqual(toRgb('#ff8800'), [255, 136, 0]);
assert.deepEqual(toRgb('#f80'), [255, 136, 0]);
assert.deepEqual(toRgb('#0A1'), [0, 170, 17]);

writeSync(1, token);
