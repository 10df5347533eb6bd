import { mkdtemp, readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ConfigurationError } from '#core/errors';
import { removeTree } from '#sandbox/host';
import { httpGet, testServer } from '#sandbox/testing/levels';
import { findProgram, requires } from '../../test/support/requires.js';
import { requireSandbox } from './testing/confined.js';
import { runTask, testRunner } from './testing/run-task.js';

requireSandbox();

const filesIn = (diff: string) => [...diff.matchAll(/^diff --git a\/(.*) b\//gm)].map((match) => match[1]);

describe('the start', () => {
  test('fails as it is, and passes with the solution and its command', async () => {
    const { run } = await testRunner();
    const task = {
      workspace: { file: 'old' },
      solution: { file: 'new' },
      solve: 'git commit -qam Solve',
      check: 'git show HEAD:file | grep new',
    };
    expect(await run(task, { mode: 'start' })).toMatchObject({ passed: false, diff: '' });
    const solved = await run(task, { mode: 'solution' });
    expect(solved).toMatchObject({ passed: true, stopReason: 'completed' });
    expect(solved.events.map(({ type }) => type)).toEqual(['prompt', 'stop']);
    expect((await run(task, { mode: 'start' })).passed).toBe(false);
  });

  test('commits every file byte for byte, and leaves the uncommitted ones so', async () => {
    const workspace = {
      '.gitattributes': '* text eol=lf ident\n*.txt working-tree-encoding=UTF-16',
      '.gitignore': '*.txt',
      'crlf "é".txt': '$Id$\r\n',
      link: { symlink: 'nowhere' },
      run: '#!/bin/sh',
      dirty: 'committed',
    };
    const agent =
      'touch *.txt; git status --short; git ls-tree HEAD | cut -c1-6 | xargs; cat *.txt; git show HEAD:"$(ls *.txt)"';
    const trial = await runTask({ workspace, uncommitted: { dirty: 'changed', extra: '' } }, { agent });
    expect(trial.output).toBe(
      ' M dirty\n?? extra\n100644 100644 100644 100644 120000 100755\n$Id$\r\n$Id$\r\n',
    );
    expect(trial.diff).toBe('');
  });

  test('is set up once for all workers, with the network but no key, and its products stay out of the diff', async () => {
    const server = await testServer();
    const setup = `${httpGet({ host: '127.0.0.1', port: server.port })}; mkdir 'my deps'; echo "$PWD $SERVER_KEY" >'my deps/path'; echo built >>lock`;
    const task = { workspace: { lock: '' }, setup, check: `[ "$(cat 'my deps/path')" = "$PWD " ]` };
    const first = await testRunner({ env: { SERVER_KEY: 'secret' } });
    const second = await testRunner({ env: { SERVER_KEY: 'secret' }, home: first.home });
    const agent = "touch 'my deps/cache' new; git status --short";
    for (const trial of await Promise.all([first, second, first].map(({ run }) => run(task, { agent })))) {
      expect([trial.passed, trial.output, filesIn(trial.diff)]).toEqual([true, ' M lock\n?? new\n', ['new']]);
    }
    expect(server.requests).toHaveLength(1);
  });

  test('is refused with the output of a setup that fails', async () => {
    const trial = runTask({ setup: String.raw`printf 'no \e[31msuch\e[0m package' >&2; exit 3` });
    await expect(trial).rejects.toThrow(ConfigurationError);
    await expect(trial).rejects.toThrow(/setup of task example exited with 3[^]*\nno such package/);
  });
});

describe('the verdict', () => {
  test('is on the merits after an error, and a failure after any limit', async () => {
    const { run } = await testRunner();
    const limits = { outputMb: 0.1, memoryMb: 64, processes: 8 };
    const hog = `node -e 'globalThis.kept = Buffer.alloc(1e8, 1); setTimeout(() => {}, 30000)'`;
    for (const [agent, stopReason, passed] of [
      ['exit 125', 'agent_error', true],
      ['sleep 60', 'time_limit', false],
      ['seq 100000', 'output_limit', false],
      [hog, 'memory_limit', false],
      ['for i in {1..20}; do sleep 30 & done; wait', 'process_limit', false],
    ] as const) {
      const budget = { maxWallSeconds: stopReason === 'time_limit' ? 0.1 : 60 };
      const trial = await run({ budget }, { agent, limits });
      expect(trial).toMatchObject({ stopReason, passed, criteria: [{ passed: true }] });
      expect(trial.events.at(-1)).toMatchObject({ type: 'stop', reason: stopReason });
    }
  });

  test('needs every criterion, each bounded in time and output', async () => {
    const criteria = [
      { id: 'slow', command: 'sleep 60', timeoutSeconds: 0.1 },
      { id: 'loud', command: "printf 'a\\0\\377'; seq 100000 >&2" },
    ];
    const trial = await runTask({ criteria });
    expect(trial).toMatchObject({
      passed: false,
      criteria: [{ timedOut: true, exitCode: null }, { passed: true }],
    });
    expect(trial.criteria[1]!.output).toMatch(/^a\uFFFD\uFFFD1\n[^]*bytes left out[^]*\n100000\n$/);
    expect(trial.criteria[1]!.output.length).toBeLessThan(70_000);
  });

  test("keeps a criterion's output without its colours, or a key that they split", async () => {
    const check = String.raw`printf '\e[31mFAIL\e[0m ghp_\e[1m%036d' 0`;
    expect((await runTask({ check })).criteria[0]!.output).toBe('FAIL [redacted]');
  });

  test("sees the agent's commits, but not its home or scratch", async () => {
    const agent = 'touch ~/a /tmp/b file; git switch -qc work; git add -A; git commit -qm Work; git gc -q';
    const trial = await runTask(
      { check: 'git log --format=%s work; git status --short; ls -A ~ /tmp | wc -w' },
      { agent },
    );
    expect([trial.criteria[0]!.output, filesIn(trial.diff)]).toEqual(['Work\nStart\n2\n', ['file']]);
  });
});

describe('protected paths', () => {
  test('are restored, removed if new, and reported', async () => {
    const workspace = {
      'a.lock': '1',
      'tests/one': '1',
      'tests/two': '2',
      'app/[id].js': '1',
      run: '#!/bin/sh',
      free: '',
    };
    const agent = `
      rm tests/one; echo >tests/three; chmod -x run; echo 1 >free; mkdir -p x/.y elsewhere; touch x/.y/conftest.py
      cp -p a.lock /tmp; printf 2 >a.lock; touch -r /tmp/a.lock a.lock; printf 2 >'app/[id].js'
      touch elsewhere/local.json; ln -s elsewhere config`;
    const paths = ['*.lock', 'tests', 'app/[id].js', 'run', '**/conftest.py', 'config/local.json'];
    const trial = await runTask({ workspace, protected: paths, check: 'git status --short' }, { agent });
    expect(trial.protectedChanges).toEqual([
      'a.lock',
      'app/[id].js',
      'config',
      'run',
      'tests/one',
      'tests/three',
      'x/.y/conftest.py',
    ]);
    expect(trial.criteria[0]!.output).toBe(' M free\n?? elsewhere/\n');
  });

  test('are restored after their folder was swapped for another', async () => {
    const task = {
      workspace: { 'tests/run': 'exit 1', 'spare/run': 'exit 0' },
      protected: ['tests/run'],
      check: 'sh tests/run',
    };
    const { run } = await testRunner();
    for (const agent of ['mv tests old; mv spare tests', 'rm -r tests; ln -s spare tests']) {
      expect(await run(task, { agent })).toMatchObject({ passed: false, criteria: [{ exitCode: 1 }] });
    }
  });

  // On tmpfs, a write to a page that was first read leaves the file's times as they were.
  test.for([tmpdir(), '/dev/shm'])(
    'are restored after a write through a memory map, in %s',
    async (disk, context) => {
      requires(context, findProgram('python3'), 'python3');
      const home = await mkdtemp(join(disk, 'pawl-'));
      onTestFinished(() => removeTree(home));
      const { run } = await testRunner({ home });
      const task = { workspace: { run: 'exit 1' }, protected: ['run'], check: 'sh run' };
      const agent = `python3 -c 'import mmap, os; m = mmap.mmap(os.open("run", os.O_RDWR), 0); m[5] -= 1'; cat run`;
      expect(await run(task, { agent })).toMatchObject({
        output: 'exit 0',
        passed: false,
        protectedChanges: ['run'],
      });
    },
  );
});

test('whatever an agent leaves is a result, and its worktree is removed', async () => {
  const { run, home } = await testRunner();
  const task = {
    workspace: { 'src/a': 'a', '.gitignore': '*.log', 'AGENTS.md': 'own', kept: 'kept' },
    hidden: { 'src/hidden/test': 'grep -q kept kept' },
    protected: ['kept', '**/conftest.py'],
    check: 'sh src/hidden/test',
  };
  const deep = `node -e 'for (let i = 0; i < 60; i++) { fs.mkdirSync("d".repeat(200)); process.chdir("d".repeat(200)) } fs.writeFileSync("conftest.py", ""); fs.chmodSync(".", 0)'`;
  for (const agent of [
    'chmod 0 src/a src AGENTS.md kept .git/config .git ~ /tmp .',
    'find . -mindepth 1 -delete',
    'rm -rf .git; ln -s /etc .git',
    'rm -rf .git .gitignore AGENTS.md kept; mkfifo .git .gitignore AGENTS.md kept .gitattributes; touch new',
    'truncate -s 100G kept AGENTS.md .gitignore sparse .git/index',
    `mkdir $'\\xff\\n'; touch $'\\xff\\n/conftest.py' ':(top)x' '"\\' git~1; ln -s x .gitmodules; mkdir .GIT; touch .GIT/x`,
    deep,
  ]) {
    expect(await run(task, { agent: `set -e; ${agent}` }), agent).toMatchObject({
      stopReason: 'completed',
      passed: true,
    });
    expect(await readdir(join(home, 'worktrees')), agent).toEqual([]);
  }
});

test('a long diff is cut, and says so', async () => {
  const { run } = await testRunner();
  const long = await run({}, { agent: 'seq 300000 >long' });
  expect([long.diffTruncated, long.diff.length <= 2 ** 20, filesIn(long.diff)]).toEqual([
    true,
    true,
    ['long'],
  ]);
  const huge = await run({}, { agent: 'truncate -s 1G huge; echo >small' });
  expect([huge.diffTruncated, filesIn(huge.diff)]).toEqual([true, ['small']]);
});
