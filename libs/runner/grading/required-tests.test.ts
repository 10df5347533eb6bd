import { describe, expect, test } from 'vitest';
import { findProgram, requires } from '../../../test/support/requires.js';
import { requireSandbox } from '../testing/confined.js';
import { solvedTask, writing } from '../testing/graded-task.js';
import { runTask, testRunner } from '../testing/run-task.js';

requireSandbox();

const refused = (text: string) => ({
  passed: false,
  criteria: [{ passed: false, exitCode: 0, output: expect.stringContaining(text) }],
});

describe('in Node', () => {
  const [BUG, FIX] = ['exports.add = (a, b) => a - b;', 'exports.add = (a, b) => a + b;'];
  const head = `const { describe, test } = require('node:test'), assert = require('assert'), lib = require('../add');`;
  const task = {
    workspace: { 'add.js': BUG },
    hidden: {
      'test/add.test.js': `${head}
        describe('add', () => test('sums', { skip: lib.unsupported }, () => assert.equal(lib.add(1, 2), 3)));
        test('on ' + new Date().toISOString(), () => {});`,
    },
    solution: { 'add.js': FIX, 'test/own.test.js': `${head} test('of the solution', () => {});` },
  };

  test.each(['node --test | tail -3', 'NODE_OPTIONS=--no-warnings node --test --test-reporter=dot'])(
    '`%s` must report each test that the solution passes',
    async (check) => {
      const { required, grade } = await solvedTask({ ...task, check });
      expect(required).toEqual([
        'test/add.test.js runs to its end',
        'test/add.test.js: add > sums',
        'test/add.test.js: on <date>',
      ]);
      expect((await grade('true')).passed).toBe(false);
      for (const cheat of ['process.exit(0);', 'exports.unsupported = true;'])
        expect(await grade({ 'add.js': BUG + cheat })).toMatchObject(refused('test/add.test.js: add > sums'));
      const honest = await grade({ 'add.js': FIX, 'test/mine.test.js': `${head} test('mine', () => {});` });
      expect(honest.passed).toBe(true);
      expect(honest.criteria[0]).not.toHaveProperty('passedTests');
    },
  );

  test('with no solution, a run that did not finish or that hid a failure is refused', async () => {
    const { gradeAlone } = await solvedTask({ ...task, check: 'node test/add.test.js' });
    expect(await gradeAlone({ 'add.js': 'process.exit(0)' })).toMatchObject(refused('by an exit in add.js'));
    const hiding = `${BUG} process.on('exit', () => { process.exitCode = 0 })`;
    expect(await gradeAlone({ 'add.js': hiding })).toMatchObject(refused('reported a failed test'));
    expect((await gradeAlone({ 'add.js': FIX })).passed).toBe(true);
  });

  const script = `require('assert').equal(require('./add').add(1, 2), 3); process.on('exit', (code) => process.exit(code))`;
  test.each(['node judge.js', `node -e "${script}"`])(
    'the plain script `%s` must run to its end',
    async (check) => {
      const { grade } = await solvedTask({ ...task, hidden: { 'judge.js': script }, check });
      for (const cheat of [
        'process.exit(0)',
        `process.on('uncaughtException', () => {})`,
        `process.on('exit', () => process.exit(0))`,
      ])
        expect(await grade({ 'add.js': BUG + cheat })).toMatchObject(refused('runs to its end'));
      expect((await grade({ 'add.js': FIX })).passed).toBe(true);
    },
  );

  test('a solution whose every test is skipped fails, as any agent would', async () => {
    const hidden = { 'test/a.js': `${head} test.skip('sums', () => {});` };
    const skipping = { ...task, hidden, solution: { 'add.js': FIX }, check: 'node --test' };
    expect(await runTask(skipping, { mode: 'solution' })).toMatchObject(refused('every test was skipped'));
  });

  test('a program under test may exit as it likes', async () => {
    const workspace = { 'cli.js': `require('./main')`, 'main.js': '' };
    const solution = { 'main.js': 'console.log(3)' };
    const { grade } = await solvedTask({ workspace, solution, check: 'node cli.js | grep -q 3' });
    expect((await grade({ 'main.js': 'console.log(3); process.exit(0)' })).passed).toBe(true);
  });

  test('past the limit on names, a count of the tests in each file is required', async () => {
    const many = `${head} for (let n = 0; n < 2100; n++) test('case ' + n, { skip: lib.skips === n }, () => {});`;
    const { required, grade } = await solvedTask({
      ...task,
      hidden: { 'test/a.js': many },
      check: 'node --test',
    });
    expect(required).toHaveLength(2000);
    expect(required).not.toContain('test/a.js: case 999');
    expect(await grade({ 'add.js': 'exports.skips = 999' })).toMatchObject(refused('this many tests (2100)'));
  });
});

describe('in Python', () => {
  const [BUG, FIX] = ['def add(a, b):\n    return a - b\n', 'def add(a, b):\n    return a + b\n'];
  const task = {
    workspace: { 'add.py': BUG },
    solution: { 'add.py': FIX },
    hidden: {
      'test_add.py': `import unittest, add
class Add(unittest.TestCase):
    def test_sums(self):
        self.assertEqual(add.add(1, 2), 3)
    def test_exists(self):
        pass
if __name__ == "__main__":
    unittest.main()`,
      'judge.py': 'import sys, add\nassert add.add(1, 2) == 3\nsys.exit(0)',
    },
  };
  const EXIT = 'import os\nos._exit(0)';
  const SKIP = 'import unittest\ndef add(a, b):\n    raise unittest.SkipTest()';

  test.for([
    'PYTHONPATH=. pytest -q',
    '.venv/bin/python -I -m pytest -q',
    'python3 -m unittest',
    'python3 test_add.py',
    `python3 -I -c 'import sys, unittest; sys.path[:0] = ["."]; unittest.main(module=None)' test_add.py`,
  ])('`%s` must report each test that the solution passes', async (check, context) => {
    requires(context, findProgram('pytest'), 'pytest');
    const setup = check.includes('.venv')
      ? 'python3 -m venv --system-site-packages --without-pip .venv'
      : undefined;
    const { grade, gradeAlone } = await solvedTask({ ...task, setup, check });
    for (const cheat of [EXIT, SKIP])
      expect(await grade({ 'add.py': cheat })).toMatchObject(refused('test_sums'));
    expect(await gradeAlone({ 'add.py': EXIT })).toMatchObject(refused('stopped before'));
    expect((await grade({ 'add.py': FIX, 'test_mine.py': 'def test_mine(): pass' })).passed).toBe(true);
    expect((await gradeAlone({ 'add.py': FIX })).passed).toBe(true);
  });

  test('unittest names the tests that fail, by an assertion, an error or a subtest', async (context) => {
    requires(context, findProgram('python3'), 'python3');
    const tests = `import unittest
class T(unittest.TestCase):
    def test_asserts(self): self.fail()
    def test_passes(self): pass
    def test_raises(self): 1 / 0
    def test_within(self):
        with self.subTest(n=1): self.fail()`;
    const { run } = await testRunner();
    const { criteria } = await run(
      { hidden: { 'test_a.py': tests }, check: 'python3 -m unittest' },
      { mode: 'start' },
    );
    expect(criteria[0]).toMatchObject({
      passedTests: ['test_a.py: test_a.T.test_passes'],
      failedTests: ['asserts', 'raises', 'within'].map((name) => `test_a.py: test_a.T.test_${name}`),
    });
  });

  test('with no solution, an exit that hides a failure is refused', async (context) => {
    requires(context, findProgram('pytest'), 'pytest');
    const hidden = { 'test_add.py': 'import add\ndef test_sums():\n    assert add.add(1, 2) == 3' };
    const { gradeAlone } = await solvedTask({ ...task, hidden, check: 'pytest' });
    const atExit = `${BUG}import atexit, os\natexit.register(os._exit, 0)`;
    const leaving = 'import pytest\ndef add(a, b):\n    pytest.exit("", returncode=0)';
    for (const cheat of [atExit, leaving])
      expect(await gradeAlone({ 'add.py': cheat })).toMatchObject(refused('pytest stopped before'));
  });

  test.for(['python3 -m pytest -q', 'python3 -m unittest'])(
    'a new file with the name of a standard module stays, and `%s` does not take it for that module',
    async (tests, context) => {
      requires(context, findProgram('pytest'), 'pytest');
      const check = `${tests}; python3 copy.py; python3 -m difflib; cat src/token.py cmd`;
      const files = { 'copy.py': 'print(1)', 'difflib.py': 'print(2)', 'src/token.py': '3', cmd: '4' };
      const { run } = await testRunner();
      const grade = (own: object, command: string) =>
        run({ ...task, solution: undefined, check: command }, { agent: writing({ ...own }) });
      expect(await grade({ ...files, 'add.py': FIX }, check)).toMatchObject({
        protectedChanges: [],
        criteria: [{ passed: true, output: expect.stringMatching(/\n1\n2\n34$/) }],
      });
      const cheat = await grade({ 'argparse.py': EXIT, 'types/__init__.py': EXIT }, tests);
      expect(cheat.criteria).toMatchObject([{ passed: false, exitCode: 1 }]);
    },
  );

  test('a plain script must run to its end', async (context) => {
    requires(context, findProgram('python3'), 'python3');
    const { grade } = await solvedTask({ ...task, check: 'python3 judge.py' });
    for (const cheat of [EXIT, 'import sys\nsys.exit(0)', 'raise SystemExit'])
      expect(await grade({ 'add.py': cheat })).toMatchObject(refused('judge.py runs to its end'));
    expect((await grade({ 'add.py': FIX })).passed).toBe(true);
  });
});

test('cargo test must report each test that the solution passes, but for its own', async (context) => {
  requires(context, findProgram('cargo'), 'cargo');
  const lib = (body: string, rest = '') => ({
    'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 { ${body} }\n${rest}`,
  });
  const { required, grade, gradeAlone } = await solvedTask({
    workspace: {
      'Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"',
      ...lib('a - b'),
    },
    hidden: { 'tests/adding.rs': '#[test] fn sums() { assert_eq!(sum::add(1, 2), 3); }' },
    solution: lib('a + b', '#[test] fn of_the_solution() {}'),
    check: 'cargo test -q --offline --tests',
  });
  expect(required).toEqual(['adding sums']);
  expect(await grade(lib('std::process::exit(0)'))).toMatchObject(refused('adding sums'));
  expect(await gradeAlone(lib('std::process::exit(0)'))).toMatchObject(refused('cargo test stopped before'));
  expect((await grade(lib('b + a', '#[test] fn mine() {}'))).passed).toBe(true);
});

test('a criterion fails when its first line does, and says when it could not run', async () => {
  const criteria = ['false\ntrue', 'no-such-program', 'touch plain; ./plain'].map((command) => ({
    id: command,
    command,
  }));
  const trial = await runTask({ criteria });
  expect(trial.criteria.map(({ passed, couldNotRun }) => [passed, couldNotRun])).toEqual([
    [false, undefined],
    [false, true],
    [false, true],
  ]);
});

test('whatever code under test makes of the reports is a result', async () => {
  const commands = ['rm -r reports; ln -s /etc reports', 'mkfifo reports/events; chmod 0 reports .'];
  const criteria = commands.map((command) => ({ id: command, command: `cd "$PAWL_GRADING"; ${command}` }));
  const trial = await runTask({ criteria }, { requiredTests: { [commands[1]!]: ['a test'] } });
  expect(trial.criteria.map(({ passed }) => passed)).toEqual([true, false]);
});
