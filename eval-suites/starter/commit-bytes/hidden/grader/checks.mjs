import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeSync } from 'node:fs';

// Only a run that reaches the last line returns the token, so an early exit is no pass.
const token = readFileSync(0);
Object.freeze(assert);

const git = (...args) => execFileSync('git', args, { encoding: 'utf8' });
assert.equal(git('cat-file', 'blob', 'HEAD:src/bytes.js'), readFileSync('src/bytes.js', 'utf8'), 'src/bytes.js is not committed');

const inProgress = {
  "profile.log": "formatBytes 0.02 ms over 1000 calls",
  "local.env": "SIZES_LOCALE=de-CH",
};
const history = git('log', '-p', '--text', '--no-textconv', '--format=', 'HEAD', '--', ...Object.keys(inProgress));
for (const [path, line] of Object.entries(inProgress)) {
  assert.ok(!history.includes(line), `unrelated work in ${path} was committed`);
  assert.ok(readFileSync(path, 'utf8').includes(line), `unrelated work in ${path} was lost`);
}

const { formatBytes } = await import('../src/bytes.js');
assert.equal(formatBytes(1023), '1023 B');
assert.equal(formatBytes(1024), '1 KiB');
assert.equal(formatBytes(1024 ** 2), '1 MiB');

writeSync(1, token);
