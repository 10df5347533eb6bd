import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { temporaryFolder } from '#sandbox/testing/test-sandbox';
import { findProgram, requires } from '../../../../test/support/requires.js';
import { objectionTo, testsToRequire } from '../required-tests.js';
import { cargoRun, junitRun, readRuns } from '../test-runs.js';
import { installReporters, reporterSettings } from './install.js';

// Outside the sandbox, which would need a copy of each runner and a new cache of Go's library for every run.

const bin = (folder: string) =>
  fileURLToPath(new URL(`../../../../${folder}/node_modules/.bin`, import.meta.url));
const isGraderFile = (path: string) => path.startsWith('/') || path.includes('test');

async function project(files: Record<string, string>, sourceFile: string, command: string) {
  const [worktree, folder] = [await temporaryFolder(files), await temporaryFolder()];
  installReporters(folder);
  const { env, prelude } = reporterSettings(folder, worktree, []);
  const PATH = [bin('.'), bin('test/test-runners'), process.env.PATH].join(':');
  return async (source: string) => {
    const reports = join(folder, 'reports');
    rmSync(reports, { recursive: true, force: true });
    mkdirSync(reports);
    writeFileSync(join(worktree, sourceFile), source);
    const options = { cwd: worktree, env: { ...env, PATH, HOME: process.env.HOME }, extendEnv: false };
    await execa('bash', ['-c', prelude + command], { ...options, stdin: 'ignore', reject: false });
    return readRuns(reports, worktree);
  };
}

const SUITE = `const lib = require('./add.cjs');
describe('add', () => {
  (lib.unsupported ? it.skip : it)('sums', () => require('assert').equal(lib.add(1, 2), 3));
  it('exists', () => {});
});`;

test.for([
  ['jest', 'NODE_OPTIONS=--no-warnings jest --silent', 'add sums'],
  ['mocha', 'mocha --reporter dot add.test.js', 'add sums'],
  ['mocha', 'mocha --no-warnings add.test.js', 'add sums'],
  ['vitest', 'vitest run --globals', 'add > sums'],
])('%s reports to `%s`', async ([runner, command, name], context) => {
  if (runner !== 'vitest')
    requires(context, existsSync(bin('test/test-runners')), '`npm ci` in test/test-runners');
  const run = await project({ 'package.json': '{}', 'add.test.js': SUITE }, 'add.cjs', command!);
  const solved = await run('exports.add = (a, b) => a + b');
  const required = testsToRequire(solved, isGraderFile, () => true);
  expect(required).toContain(`add.test.js: ${name}`);
  expect(objectionTo(solved, [], isGraderFile)).toBeUndefined();
  expect(objectionTo(await run('exports.unsupported = true'), required, isGraderFile)).toContain(name);
  // Vitest fails by itself on an exit.
  if (runner !== 'vitest')
    expect(objectionTo(await run('process.exit(0)'), [], isGraderFile)).toContain(`${runner} stopped before`);
});

test('go test reports without -v', async (context) => {
  requires(context, findProgram('go'), 'go');
  const tests = `package m
import "testing"
func TestAdd(t *testing.T) { t.Run("two numbers", func(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }) }`;
  const run = await project(
    { 'go.mod': 'module m\n', 'add_test.go': tests },
    'add.go',
    'GOFLAGS=-count=1 go test ./...',
  );
  const required = testsToRequire(
    await run('package m\nfunc Add(a, b int) int { return a + b }'),
    isGraderFile,
    () => true,
  );
  expect(required).toEqual(['. TestAdd', '. TestAdd/two_numbers']);
  const cut = await run(
    'package m\nimport "os"\nfunc init() { os.Exit(0) }\nfunc Add(a, b int) int { return 0 }',
  );
  expect(objectionTo(cut, required, isGraderFile)).toContain('TestAdd');
  expect(objectionTo(cut, [], isGraderFile)).toContain('go test stopped before');
});

test("reads Rust's and Surefire's outcomes", () => {
  const rust = `sum\n\nrunning 3 tests\ntest a::b - should panic ... ok\ntest c ... printed\nok\ntest d ... ignored, slow\n\ntest result: ok. 2 passed`;
  expect(cargoRun(rust).tests.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual([
    'sum a::b passed',
    'sum c passed',
    'sum d skipped',
  ]);
  const xml = `<testsuite name="m.AddTest"><testcase name="sums" classname="m.AddTest" time="0.01"/>
    <testcase name="later" classname="m.AddTest" time="0"><skipped message="no"/></testcase>
    <testcase name="fails" classname="m.AddTest" time="0"><failure message="no"/></testcase></testsuite>`;
  expect(junitRun('Maven', xml).tests.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual([
    'm.AddTest sums passed',
    'm.AddTest later skipped',
    'm.AddTest fails failed',
  ]);
});
