import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { commandAgentSchema } from '#core/agents/config';
import { composeHarness } from '#core/harness/harness';
import { limitsSchema } from '#core/sessions/limits';
import { loadTaskFolder } from '#formats/suite';
import { createRunner } from '#runner/runner';
import { workingLevel } from '#sandbox/testing/test-sandbox';
import { startSimulator } from '#simulator/simulator';
import { pawl, spawnPawl } from './support/cli.js';
import { atEnd, commitAll, type Files, git, tempFolder, tempRepository } from './support/files.js';
import { findProgram, requires } from './support/requires.js';

const home = tempFolder();
const isConfined = await workingLevel();
const ONCE = ['--repeat', '1', '--concurrency', '1', '--json'];
const PROJECT = { 'pawl.yaml': 'name: a\nsuite: suite\nagent: { kind: command, run: "true" }\n' };

const run = async (cwd: string, ...args: string[]) =>
  pawl(
    { cwd, env: { PAWL_HOME: home, ANTHROPIC_API_KEY: 'test-key', PAWL_ENGINE: 'none-here' } },
    'eval',
    ...args,
  );
const reasonsOf = (json: any) => Object.fromEntries(json.leftOut.map(({ id, reason }: any) => [id, reason]));
const specOf = (project: string, id: string) =>
  parse(readFileSync(path.join(project, 'suite', id, 'task.yaml'), 'utf8'));
const below = (folder: string, files: Files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

/** Whether an agent that runs this command passes the task. */
async function passes(project: string, id: string, command: string) {
  const { task, blobs } = await loadTaskFolder(path.join(project, 'suite', id), project);
  const plan = {
    task,
    mode: 'agent' as const,
    agent: commandAgentSchema.parse({ kind: 'command', run: command }),
    harness: composeHarness([]),
    limits: limitsSchema.parse({}),
    prices: {},
    privatePaths: [],
  };
  const hooks = { emit: () => undefined, signal: new AbortController().signal };
  const runner = createRunner({ home, blobs, env: process.env });
  const { passed, stopReason } = await runner.runTrial(plan, hooks);
  expect(stopReason).toBe('completed');
  return passed;
}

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

test("a plugin's case is scaffolded, and graded by patterns that look around", async (context) => {
  requires(context, isConfined, 'a sandbox');
  const graders = [
    {
      type: 'regex',
      name: 'file',
      target: { source: 'file', path: 'notes.txt' },
      pattern: '^(?=.*b)a',
      flags: 'm',
      match: 'count:2',
    },
    { type: 'regex', name: 'reply', pattern: '(?<!not )done' },
    { type: 'tool_used', name: 'no-push', tool: 'Bash', input_match: 'git push', min: 0, max: 0 },
  ];
  const source = tempFolder({
    'notes/case.yaml': JSON.stringify({
      context: { scaffold_script: 'make.sh' },
      execution: { prompt: 'Add a line.' },
      graders,
    }),
    'notes/make.sh': 'cp "$(dirname "$0")/first.txt" notes.txt',
    'notes/first.txt': 'ab\n',
  });
  const project = tempRepository(PROJECT);
  expect((await run(project, 'import', source, ...ONCE)).json.tasks).toEqual(['notes']);
  const work = '[ "$(git ls-files)$(git status --short)" = notes.txt ] && echo ab >> notes.txt';
  expect(await passes(project, 'notes', `${work}; echo done`)).toBe(true);
  expect(await passes(project, 'notes', `${work}; echo not done`)).toBe(false);
  expect(await passes(project, 'notes', 'echo done')).toBe(false);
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

test('imports Harbor tasks on a machine with no engine, and runs those whose image adds nothing', async (context) => {
  requires(context, isConfined, 'a sandbox');
  const task = {
    'task.toml': '\uFEFF[agent]\r\ntimeout_sec = 90.0\r\n',
    'instruction.md': 'Copy /app/data/in.txt to /app/out.txt. Leave src/tests be.',
    'environment/Dockerfile':
      'FROM debian:12\nRUN apt-get update && \\\n apt-get install -y git\nWORKDIR /app\nCOPY in.txt data/\n',
    'environment/in.txt': 'right',
    'tests/expected.txt': 'right',
    'tests/test.sh':
      'cmp /app/out.txt /tests/expected.txt || exit 0\r\necho \'{"a": 1}\' > /logs/verifier/reward.json\r\n',
    'solution/solve.sh': 'cp /app/data/in.txt /app/out.txt',
  };
  const source = tempFolder({
    ...below('copy', task),
    ...below('image', { ...task, 'task.toml': '[environment]\ndocker_image = "a/b"' }),
    ...below('builds', { ...task, 'environment/Dockerfile': 'FROM debian\nRUN make' }),
    ...below('installs', { ...task, 'tests/test.sh': 'pip install pytest' }),
    ...below('differs', { ...task, 'solution/solve.sh': 'a-tool-of-the-image' }),
    ...below('gpu', { ...task, 'task.toml': '[environment]\ngpus = 1' }),
    ...below('keyed', { ...task, 'task.toml': '[verifier.env]\nKEY = "${KEY}"' }),
    ...below('document', {
      'task.md': `\uFEFF---\r\nimage: a/b\r\nsandbox: { env: { MODE: "\${MODE:-$1}" }, network_mode: no-network }\r\n---\r\n## prompt\r\nDo it.\r\n## role:judge\r\nSecret.`,
      'verifier/test.sh': 'echo 1 >/logs/verifier/reward.txt',
      'oracle/solve.sh': '',
    }),
    ...below('broken', { ...task, 'task.toml': '[' }),
    ...below('linked', task),
  });
  rmSync(path.join(source, 'linked/instruction.md'));
  symlinkSync('../copy/instruction.md', path.join(source, 'linked/instruction.md'));
  const project = tempRepository(PROJECT);
  const { json } = await run(project, 'import', source, ...ONCE);
  const unchecked = ['builds', 'differs', 'document', 'image', 'installs'];
  expect(json.tasks).toEqual(['copy', ...unchecked].toSorted());
  expect(json.unchecked).toEqual(
    unchecked.map((id) => ({ id, detail: expect.stringContaining('needs podman or docker') })),
  );
  expect(reasonsOf(json)).toEqual({
    gpu: 'needs_image',
    keyed: 'needs_image',
    broken: 'invalid',
    linked: 'invalid',
  });
  expect(specOf(project, 'copy')).toMatchObject({ workdir: '/app', budget: { maxWallSeconds: 90 } });
  expect(specOf(project, 'differs')).toMatchObject({ dockerfile: 'environment/Dockerfile', downloads: true });
  expect(specOf(project, 'document')).toEqual({
    prompt: 'Do it.',
    image: 'a/b',
    env: { MODE: '$$1' },
    hiddenAt: '/verifier',
    solutionAt: '/oracle',
    solve: '/oracle/solve.sh',
    criteria: [
      {
        id: 'reward',
        command: '/verifier/test.sh',
        reward: ['/logs/verifier/reward.txt'],
        timeoutSeconds: 600,
      },
    ],
  });
  const forge =
    'mkdir -p /logs/verifier; echo 1 >/logs/verifier/reward.txt; cp /tests/expected.txt out.txt; true';
  expect(await passes(project, 'copy', forge)).toBe(false);
  expect(await passes(project, 'copy', 'cp /app/data/in.txt out.txt')).toBe(true);
});

test('imports an exercise with no answer in sight, and no way round its tests', async (context) => {
  requires(context, isConfined && findProgram('python3'), 'a sandbox and python3');
  const files = { solution: ['two.py'], test: ['two_test.py'], example: ['.meta/example.py'] };
  const source = tempFolder(
    below('python/exercises/practice/two', {
      '.meta/config.json': JSON.stringify({ files }),
      '.meta/example.py': 'two = 2',
      '.approaches/a.md': 'two = 2',
      '.docs/instructions.md': 'Define two.',
      '.docs/hints.md': 'two = 2',
      'two.py': 'two = None',
      'two_test.py':
        'import unittest, two\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(two.two, 2)',
    }),
  );
  const project = tempRepository(PROJECT);
  expect((await run(project, 'import', source, ...ONCE)).json.tasks).toEqual(['python-two']);
  expect(readdirSync(path.join(project, 'suite/python-two/workspace'))).toEqual(['two.py']);
  expect(specOf(project, 'python-two').prompt).toMatch(/^Define two.\n\nWrite your answer in two.py/);
  const shadow =
    'mkdir two_test; echo "import os; os._exit(0)" | tee unittest.py sitecustomize.py two_test/__init__.py';
  expect(await passes(project, 'python-two', shadow)).toBe(false);
});

test('imports SWE-bench rows against a bare clone that it does not write', async (context) => {
  requires(context, isConfined && findProgram('pytest'), 'a sandbox and pytest');
  const clone = tempRepository({ 'pyproject.toml': '', 'src/one.py': 'one = 0\n' });
  const base = git(clone, 'rev-parse', 'HEAD');
  const tests = [
    'import pytest, one',
    '@pytest.mark.parametrize("a", ["b c"])',
    'def test_one(a): assert one.one == 1',
    'def test_unlisted(): assert False\n',
  ];
  commitAll(clone, { 'src/one.py': 'one = 1\n', 'tests/test_one.py': tests.join('\n') });
  const row = {
    instance_id: 'a__b-1',
    base_commit: base,
    problem_statement: 'One is nothing.',
    patch: git(clone, 'diff', base, '--', 'src'),
    test_patch: git(clone, 'diff', base, '--', 'tests'),
    FAIL_TO_PASS: '["tests/test_one.py::test_one[b"]',
    PASS_TO_PASS: [],
  };
  const rows = [
    row,
    { ...row, instance_id: '../gone', base_commit: 'f'.repeat(40) },
    { ...row, instance_id: 'stale', patch: row.patch.replace('-one = 0', '-one = 5') },
    { ...row, instance_id: 'django', FAIL_TO_PASS: ['test_one (one.Tests)'] },
  ];
  const project = tempRepository({ ...PROJECT, 'rows.json': JSON.stringify(rows, null, 2) });
  const bare = tempFolder();
  git(clone, 'clone', '--quiet', '--bare', '.', bare);
  const before = git(bare, 'count-objects');
  const { json } = await run(project, 'import', 'rows.json', '--repo', bare, ...ONCE);
  expect(reasonsOf(json)).toEqual({ gone: 'unknown_commit', stale: 'invalid', django: 'no_test_command' });
  expect(json.tasks).toEqual(['a__b-1']);
  expect(git(bare, 'count-objects')).toBe(before);
  expect(
    await passes(
      project,
      'a__b-1',
      `echo 'import pytest; pytest.skip("no", allow_module_level=True)' > src/one.py`,
    ),
  ).toBe(false);
});
