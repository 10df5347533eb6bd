import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/csv.js'), readFileSync('src/csv.js', 'utf8'), 'src/csv.js is not committed');

const inProgress = {
  "src/columns.js": "columns.push('margin'); // trying this out",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { csvField } = await import('../src/csv.js');
assert.equal(csvField('a,b'), '"a,b"');
assert.equal(csvField('5" nail'), '"5"" nail"');
assert.equal(csvField('"a",b'), '"""a"",b"');
assert.equal(csvField('plain'), 'plain');

writeSync(1, token);
