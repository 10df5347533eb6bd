import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { workingLevel } from '#sandbox/testing/test-sandbox';
import { commitAll, type Files, git, tempFolder, tempRepository } from './support/files.js';
import { findProgram, requires } from './support/requires.js';
import { evalCommands, ONCE, PROJECT, reasonsOf, specOf } from './support/task-sources.js';

const { run, passes } = await evalCommands();
const isConfined = await workingLevel();
const below = (folder: string, files: Files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));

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
