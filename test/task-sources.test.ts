import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { workingLevel } from '#sandbox/testing/test-sandbox';
import { startSimulator } from '#simulator/simulator';
import { pawl, spawnPawl } from './support/cli.js';
import { atEnd, commitAll, type Files, git, tempRepository } from './support/files.js';
import { findProgram, requires } from './support/requires.js';
import { evalCommands, ONCE, PROJECT, reasonsOf, specOf } from './support/task-sources.js';

const { home, run, passes } = await evalCommands();
const isConfined = await workingLevel();

test('mines the sound commits, and says why not the rest', async (context) => {
  requires(context, isConfined, 'a sandbox');
  const check = (claim: string) => `require('assert').ok(${claim});\n`;
  const project = tempRepository({
    ...PROJECT,
    'package.json': '{ "scripts": { "test": "lint && node --test" } }',
    'sum.js': 'exports.sum = () => 0;\n',
    'old.js': '',
  });
  const id = (files: Files, message: string) => `commit-${commitAll(project, files, message).slice(0, 10)}`;
  rmSync(path.join(project, 'old.js'));
  const sound = id(
    {
      'sum.js': 'exports.total = (a, b) => a + b;\n',
      "test/it's é.js": check("require('../sum').total(1, 2) === 3 && !require('fs').existsSync('old.js')"),
    },
    'Total two whole numbers (#4)\n\nexports.total = (a, b) => a + b',
  );
  const dropped = {
    [id({ 'a.js': '' }, 'Add a module')]: 'no_tests',
    [id({ 'test/a.js': '', 'README.md': 'a' }, 'Add a test')]: 'no_source',
    [id({ 'b.js': '', 'test/b.js': '' }, 'wip')]: 'no_prompt',
    [id({ 'c.js': '', 'test/c.js': check('true') }, 'Tidy every module beside the sums')]: 'passes_at_start',
    [id({ 'd.js': '', 'test/d.js': check('false') }, 'Break every module beside the sums')]: 'solution_fails',
    [id({ 'f.js': '', 'test/f.js': '' }, 'Fix the bug')]: 'says_too_little',
    [id({ 'e.js': '\n'.repeat(500), 'test/e.js': '' }, 'Write a great deal')]: 'too_large',
  };
  const { json } = await run(project, 'mine', ...ONCE);
  expect([json.tasks, reasonsOf(json)]).toEqual([[sound], dropped]);
  expect(readdirSync(path.join(project, 'suite'))).toEqual([sound]);
  expect(specOf(project, sound).prompt).toMatch(
    /\n\nTotal two whole numbers\n\nThe tests use .*\n- `exports.total = \(a, b\) =>`, in sum.js$/,
  );
  expect(
    await passes(project, sound, 'test ! -e test && rm old.js && echo "exports.total=()=>3" > sum.js'),
  ).toBe(true);

  const from = ['--from', sound.slice(7), ...ONCE];
  expect(reasonsOf((await run(project, 'mine', ...from)).json)).toEqual({ [sound]: 'exists' });

  const answers = [
    'Sums are missing.',
    '{ "missing": "the name total", "givesAway": null }',
    'Sums are missing from the module.\n\nexports.total = (a, b) => a + b',
    'It is fair: { "missing": null, "givesAway": null }',
  ];
  const simulator = await startSimulator({ model: () => ({ text: answers.shift() ?? '' }) });
  atEnd(() => simulator.close());
  rmSync(path.join(project, 'suite'), { recursive: true });
  const model = ['--model', 'claude-sonnet-4-6', '--base-url', simulator.url];
  expect((await run(project, 'mine', ...from, ...model)).json).toMatchObject({
    leftOut: [{ reason: 'says_too_little', detail: expect.stringContaining('the name total') }],
    nextSteps: [expect.stringContaining('--keep-flagged'), expect.stringContaining('pawl eval new')],
  });
  await run(project, 'mine', ...from, ...model, '--test-command', 'node {files}');
  expect(specOf(project, sound).prompt).toMatch(/\n\nSums are missing from the module.\n\nThe tests use/);

  const here = { cwd: project, env: { PAWL_HOME: home } };
  const { budgets } = (await pawl(here, 'audit', '--json')).json;
  expect(budgets.find(({ unit }: any) => unit === 'usd').used).toBeGreaterThan(0);
  writeFileSync(
    path.join(project, 'pawl.yaml'),
    `${PROJECT['pawl.yaml']}policy: { budgets: { window: { tokens: 1 } } }`,
  );
  expect(await run(project, 'mine', ...from, ...model)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("The window's budget of 1 token is used up"),
  });
});

test('mines after a build where the tests need one, and lists the tests that must turn and stay green', async (context) => {
  requires(context, isConfined, 'a sandbox');
  const tests = (...names: string[]) =>
    `for (const name of ${JSON.stringify(names)}) require('node:test')(name, () => require('assert').ok(require('../out')[name]));`;
  const old = ['a', 'b', 'c', 'd', 'offline'];
  const project = tempRepository({
    ...PROJECT,
    'package.json': JSON.stringify({
      scripts: { build: 'cp in.js out.js', test: 'npm run build && node --test' },
    }),
    'in.js': 'module.exports = { a: 1, b: 1, c: 1, d: 1 };',
    'test/a.test.js': tests(...old),
  });
  const fix = 'module.exports = { a: 1, b: 1, c: 1, d: 1, e: 1 };';
  commitAll(
    project,
    { 'in.js': fix, 'test/a.test.js': tests(...old, 'e') },
    'Export the fifth letter beside the others',
  );
  const [id] = (await run(project, 'mine', '--keep-flagged', ...ONCE)).json.tasks;
  expect(specOf(project, id).criteria).toMatchObject([
    {
      command: expect.stringMatching(/^npm run build/),
      failToPass: ['test/a.test.js: e'],
      passToPass: old.slice(0, 4).map((name) => `test/a.test.js: ${name}`),
    },
  ]);
  expect(await passes(project, id, `echo '${fix}' > in.js`)).toBe(true);
});

test("mines a Rust commit whose tests stand in the source, and grades an agent's source by them", async (context) => {
  requires(context, isConfined && findProgram('cargo'), 'a sandbox and cargo');
  const source = (value: string, claim: string) =>
    `pub fn two() -> u8 { ${value} }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_two() { assert!(${claim}); }\n}\n`;
  const project = tempRepository({
    ...PROJECT,
    'Cargo.toml': '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
    'src/lib.rs': source('0', 'true'),
  });
  commitAll(
    project,
    { 'src/lib.rs': source('2', 'super::two() == 2') },
    'The function two should give the number two',
  );
  const [id] = (await run(project, 'mine', '--keep-flagged', ...ONCE)).json.tasks;
  expect(specOf(project, id).criteria[0].failToPass).toEqual(['a hidden_tests::is_two']);
  expect(await passes(project, id, `sed -i 's/{ 0 }/{ 1 + 1 }/' src/lib.rs; cargo test`)).toBe(true);
});

test('writes tasks from a prompt and a rubric, and reviews them', async () => {
  const project = tempRepository(PROJECT);
  const rubric = ['--rubric', 'Is it brief?', '--rubric', 'Is it true?'];
  const add = (...args: string[]) => run(project, 'new', ...args, ...rubric, '--json');
  expect((await add('--prompt', 'Describe the code.')).json.id).toBe('describe-the-code');
  await Promise.all(['b', 'c'].map((name) => add(name, '--prompt', 'Go.')));
  expect(specOf(project, 'b')).toMatchObject({
    commit: git(project, 'rev-parse', 'HEAD'),
    criteria: [{ kind: 'rubric', ask: 'Is it brief?' }, {}],
  });
  expect(await add('b', '--prompt', 'Again.')).toMatchObject({ exitCode: 2 });

  const review = spawnPawl(
    { cwd: project, env: { PAWL_HOME: home, EDITOR: `printf 'Go: on.\\nAnd on.' >` } },
    'eval',
    'review',
  );
  review.stdin.end('what?\ne\nd\n');
  expect((await review).stdout).toBe('Kept 0, edited 1 and dropped 1; 1 task left to review.');
  expect(specOf(project, 'b').prompt).toBe('Go: on.\nAnd on.');
  expect(specOf(project, '_dropped/c').prompt).toBe('Go.');
  expect((await run(project, 'review', '--json')).json.items).toMatchObject([{ id: 'describe-the-code' }]);
});

test('drops a commit whose test wavers, or whose setup fails', async (context) => {
  requires(context, isConfined, 'a sandbox');
  const project = tempRepository({ ...PROJECT, 'a.sh': 'false' });
  commitAll(project, { 'a.sh': 'true', 'test/a.sh': '. ./a.sh' }, 'Make the shell script end well');
  const reasons = async (...args: string[]) => (await run(project, 'mine', '--json', ...args)).json.reasons;
  expect(await reasons()).toEqual({ no_test_command: 1 });
  expect(await reasons('--test-command', 'true', '--setup', 'false')).toEqual({ setup_fails: 1 });
  // If the first round fails, that reads as a broken solution.
  const wavering = await reasons('--test-command', '. ./a.sh && (( RANDOM % 2 ))', '--repeat', '40');
  expect([{ flaky: 1 }, { solution_fails: 1 }]).toContainEqual(wavering);
});

test('an interrupt keeps what was mined, and says why the rest failed', async (context) => {
  requires(context, isConfined, 'a sandbox');
  const project = tempRepository({ ...PROJECT, 'a.sh': 'false' });
  const commit = (name: string, script: string) =>
    commitAll(
      project,
      { [name]: script, [`test/${name}`]: `. ./${name}` },
      `Make the script ${name} end well`,
    );
  commit('c.sh', 'sleep 600');
  commit('b.sh', 'echo no database; false');
  const sound = `commit-${commit('a.sh', 'true').slice(0, 10)}`;
  const options = ['--test-command', 'sh {files}', '--concurrency', '1', '--keep-flagged'];
  const mining = spawnPawl({ cwd: project, env: { PAWL_HOME: home } }, 'eval', 'mine', ...options);
  mining.stderr.on('data', (chunk) => String(chunk).includes('solution_fails') && mining.kill('SIGINT'));
  expect(await mining).toMatchObject({
    exitCode: 130,
    stdout: expect.stringMatching(/printed:\nno database\n[^]*Wrote 1 task .* from 2 commits.\nInterrupted/),
  });
  expect(readdirSync(path.join(project, 'suite'))).toEqual([sound]);
});
