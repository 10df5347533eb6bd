import { expect, test, vi } from 'vitest';
import { requireSandbox } from '../testing/confined.js';
import { runTask, testRunner } from '../testing/run-task.js';

requireSandbox();

// As if the machine's clock were set back an hour once the worktree is copied.
vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  const lstatSync = (...args: Parameters<typeof fs.lstatSync>) => {
    const stats = fs.lstatSync(...args);
    const isInWorktree = String(args[0]).includes('/worktree/');
    return stats && isInWorktree ? Object.assign(stats, { ctimeMs: Date.now() - 3_600_000 }) : stats;
  };
  return { ...fs, lstatSync };
});

test('an edit is found by its bytes, whatever the times of the file say', async () => {
  const padding = '#'.repeat(300_000);
  const task = {
    workspace: { run: `${padding}\nexit 1`, same: padding },
    protected: ['run', 'same'],
    check: 'sh run',
  };
  const agent = 'cp -p run /tmp; sed s/1/0/ /tmp/run >run; touch -r /tmp/run run; touch same';
  expect(await runTask(task, { agent })).toMatchObject({ passed: false, protectedChanges: ['run'] });
});

test('an overlay and a plain copy give the same diff, and the same files to grade', async () => {
  const workspace = { 'a/b/c': '1', 'a/b/d': '2', 'a/e': '3', 'f/g': '4', h: '5', i: { symlink: 'a' } };
  const task = {
    workspace,
    protected: ['a/b', 'f/*'],
    setup: 'mkdir -p node_modules/p/lib; echo 6 >node_modules/p/lib/j',
    check:
      'find . -name .git -prune -o -printf "%p %y %l\\n" | sort; grep -r --exclude-dir=.git . | sort; sh -c :',
  };
  const overlay = await testRunner();
  const copy = await testRunner({ home: overlay.home, env: { PAWL_WORKTREES: 'copy' } });
  const kind = 'stat -f -c %T .';
  expect((await overlay.run(task, { agent: kind })).output).toBe('overlayfs\n');
  expect((await copy.run(task, { agent: kind })).output).not.toBe('overlayfs\n');
  for (const agent of [
    'rm -r a; mkdir -p a/b; echo 1 >a/b/c; touch a/new',
    'mv a/b z; mv f a/b; rm h; mkdir h; touch h/k; rm i; mkdir i',
    'rm -r a f; echo >a; ln -s node_modules f; chmod +x h',
    'echo 7 >node_modules/p/lib/j; touch a/e node_modules/p/lib/k; ln h a/b/l',
    'rm -r node_modules; echo a/ >.gitignore; touch a/ignored',
  ]) {
    const [one, other] = await Promise.all(
      [overlay, copy].map(({ run }) => run(task, { agent: `set -e; ${agent}` })),
    );
    expect({ ...one, agentSeconds: 0 }, agent).toEqual({
      ...other,
      agentSeconds: 0,
      stopReason: 'completed',
    });
    expect(one!.criteria[0]!.output, agent).toMatch(/a\/b\/c:1\na\/b\/d:2\n[^]*node_modules\/p\/lib\/j:6\n/);
  }
});

test('a folder of the start can be renamed in one step, also with a small install in it', async () => {
  const task = {
    workspace: { 'src/deep/a': '1\n', 'guard/b': '2\n', 'web/lib/c': '3\n', 'tool/d': '4\n' },
    protected: ['guard'],
    setup:
      'mkdir -p {web,tool}/node_modules/p; touch tool/node_modules/p/e; cd web/node_modules/p; touch {1..600}',
    check:
      'cat lib/moved/a guard/b web/ui/c cli/d cli/node_modules/p/e web/node_modules/p/600; test ! -e src',
  };
  const agent = `set -e; stat -f -c %T .; git status --short; git mv src lib; git mv guard other
    perl -e 'rename "lib/deep", "lib/moved" or die $!'; git mv web/lib web/ui; git mv tool cli; echo 5 >>cli/d`;
  const { run } = await testRunner();
  const trial = await run(task, { agent });
  expect(trial).toMatchObject({
    output: 'overlayfs\n',
    criteria: [{ passed: true, output: '1\n2\n3\n4\n5\n' }],
    protectedChanges: ['guard/b'],
  });
  for (const path of ['src/deep/a', 'lib/moved/a', 'web/lib/c', 'web/ui/c'])
    expect(trial.diff).toContain(path);
  expect(await run({ ...task, check: 'cat src/deep/a tool/d' })).toMatchObject({
    diff: '',
    criteria: [{ output: '1\n4\n' }],
  });
});
