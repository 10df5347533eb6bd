import { describe, expect, test } from 'vitest';
import { cargo, splitInlineTests } from './cargo.js';
import { go } from './go.js';
import { maven } from './maven.js';
import { node } from './node.js';
import { readPipeline } from './pipeline.js';
import { selectTests } from './pytest-selection.js';
import { python } from './python.js';
import type { Ecosystem } from './toolchain.js';

type Files = Record<string, string | object>;

const snapshot = (files: Files) => ({
  paths: new Set(Object.keys(files)),
  async text(name: string) {
    const content = files[name] ?? '';
    return typeof content === 'string' ? content : JSON.stringify(content);
  },
});

async function recipesOf(ecosystem: Ecosystem, files: Files, tests: Record<string, string> = {}) {
  const start = snapshot(files);
  const project = { ...start, pipeline: await readPipeline(start), date: new Date('2021-03-04') };
  return ecosystem.recipes(
    project,
    Object.entries(tests).map(([path, text]) => ({ path, text })),
    [],
  );
}

const workflow = (...steps: object[]) => ({ '.github/workflows/ci.yml': { jobs: { test: { steps } } } });

describe('Node', () => {
  const tests = { 'test/a.js': 'it("a")', 'test/helpers/b.js': 'assert(1)' };

  test.each([
    [
      { test: 'npm run lint && npm run unit', lint: 'eslint .', unit: 'nyc mocha -r test/env.js test/' },
      'mocha -r test/env.js test/a.js',
    ],
    [{ test: 'cross-env TZ=UTC jest --coverage' }, 'TZ=UTC jest --coverage=false test/a.js'],
    [{ test: 'pnpm lint && pnpm vitest --typecheck.only --dir test' }, 'vitest run --dir test test/a.js'],
    [{ test: 'eslint --env mocha . && dotenv -e .env -- mocha test' }, 'dotenv -e .env -- mocha test/a.js'],
    [{ test: 'bun run unit', unit: 'bun test' }, 'bun test ./test/a.js'],
    [{ test: "node --import tsx --test 'src/**/*.test.ts'" }, 'node --import tsx --test test/a.js'],
  ])('takes the runner out of %j', async (scripts, call) => {
    const [recipe] = await recipesOf(node, { 'package.json': { scripts } }, tests);
    expect(recipe?.command.split('CI=true ')[1]).toBe(call);
  });

  test.each([
    [{ packageManager: 'pnpm@9.1.0+sha512.ab' }, { 'pnpm-lock.yaml': '' }, 'pnpm@9.1.0'],
    [{ packageManager: 'pnpm@7.18.0' }, { 'pnpm-lock.yaml': '' }, 'pnpm@7'],
    [{}, { 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, 'pnpm@8'],
    [
      {},
      {
        'pnpm-lock.yaml': '',
        ...workflow({ uses: 'pnpm/action-setup@v4', with: { version: '9.4' } }, { run: 'pnpm test' }),
      },
      'pnpm@9.4',
    ],
    [{}, { 'yarn.lock': '# yarn lockfile v1' }, 'yarn@1'],
    [
      { packageManager: 'yarn@4.4.1' },
      { 'yarn.lock': '', 'package-lock.json': '' },
      '@yarnpkg/cli-dist@4.4.1',
    ],
    [{}, { 'bun.lock': '' }, 'bun@1'],
    [{ engines: { node: '>=99.1' } }, { 'package-lock.json': '' }, 'node@99'],
  ])('installs %j and %j with %s', async (manifest, files, tool) => {
    const [recipe] = await recipesOf(node, {
      'package.json': { scripts: { test: 'jest' }, ...manifest },
      ...files,
    });
    expect(recipe?.setup).toContain(`for tool in ${tool};`);
  });

  test('installs with Yarn 1 take turns', async () => {
    const [recipe] = await recipesOf(node, {
      'package.json': { scripts: { test: 'jest' } },
      'yarn.lock': '',
    });
    expect(recipe?.setup).toMatch(/^flock \S+ yarn install/m);
  });

  test('builds the declarations only if the code alone will not do', async () => {
    const scripts = {
      'build:types': 'tsc --emitDeclarationOnly',
      'build:code': 'rollup',
      test: 'npm run build:types && npm run build:code && mocha',
    };
    const recipes = await recipesOf(node, { 'package.json': { scripts } }, tests);
    expect(recipes.map(({ command }) => command.match(/build:\w+/g)?.join())).toEqual([
      undefined,
      'build:code',
      'build:types,build:code',
    ]);
  });

  test.each([
    ['react-scripts test', {}, ['npm run test']],
    ['gulp test', { mocha: '^10' }, ['mocha test/a.js', 'npm run test']],
    ['mocha', { mocha: '^10' }, ['mocha test/a.js']],
  ])('tries the script "%s" itself only if it hides its runner', async (script, devDependencies, calls) => {
    const files = { 'package.json': { scripts: { test: script }, devDependencies }, 'package-lock.json': '' };
    const recipes = await recipesOf(node, files, tests);
    expect([...new Set(recipes.map(({ command }) => command.split('CI=true ')[1]))]).toEqual(calls);
  });

  test('runs every test if a changed file is a case that some test loads', async () => {
    const files = { 'package.json': { scripts: { test: 'mocha test/all.js' } } };
    const [recipe] = await recipesOf(node, files, { ...tests, 'test/case.js': 'exports.a = 1' });
    expect(recipe?.command).toMatch(/ mocha test\/all.js$/);
  });

  test('tries a build only second, and takes it from the test script or the CI', async () => {
    const scripts = { test: 'vitest', 'build:lib': 'tsc', build: 'all' };
    const commands = async (files: Files) =>
      (await recipesOf(node, files)).map(({ command }) => command.split(' || true')[0]);
    const plain = expect.stringMatching(/^PATH.* vitest run$/);
    expect(
      await commands({ 'package.json': { scripts: { ...scripts, pretest: 'npm run build:lib' } } }),
    ).toEqual([plain, 'npm run build:lib']);
    expect(
      await commands({ 'package.json': { scripts }, ...workflow({ run: 'npm run build:lib\nnpm test' }) }),
    ).toEqual([plain, 'npm run build:lib']);
    expect(await commands({ 'package.json': { scripts } })).toEqual([plain, 'npm run build']);
  });

  test("runs a workspace's tests in its folder, and shares the install by all the manifests", async () => {
    const files = {
      'package.json': {},
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': "packages:\n  - 'packages/*'\n",
      'packages/a/package.json': { scripts: { test: 'vitest' } },
      'fixtures/b/package.json': {},
    };
    const [recipe] = await recipesOf(node, files, { 'packages/a/x.test.ts': '' });
    expect(recipe?.command).toMatch(/cd packages\/a; CI=true vitest run x.test.ts$/);
    expect(recipe?.setupFiles?.toSorted()).toEqual(Object.keys(files).slice(0, 4).toSorted());
  });

  test("falls back on the root's runner, whose settings a workspace may need", async () => {
    const manifest = { scripts: { test: 'vitest' } };
    const files = { 'package.json': manifest, 'package-lock.json': '', 'a/package.json': manifest };
    const recipes = await recipesOf(node, files, { 'a/x.test.ts': '' });
    expect(recipes.slice(0, 2).map(({ command }) => command.split('CI=true ')[1])).toEqual([
      'vitest run x.test.ts',
      'vitest run a/x.test.ts',
    ]);
  });

  test('shares an install only where it reads nothing but the manifests', async () => {
    const first = async (manifest: object, files = {}) =>
      (await recipesOf(node, { 'package.json': { scripts: { test: 'jest' }, ...manifest }, ...files }))[0];
    const unlocked = await first({ version: '1.0.0', dependencies: { a: '^1' } });
    expect(unlocked).toMatchObject({ setup: expect.stringMatching(/ -- 'a@\^1'$/), setupFiles: [] });
    expect(await first({ version: '1.0.1', dependencies: { a: '^1' } })).toEqual(unlocked);
    expect(
      (await first({ dependencies: { a: 'file:a' } }, { 'package-lock.json': '' }))?.setupFiles,
    ).toBeUndefined();
  });
});

describe('Python', () => {
  const pyproject =
    '[project]\ndependencies = ["a>=1"]\n[project.optional-dependencies]\ntest = ["b"]\nfast = ["c"]\ndocs = ["d"]';

  test("pip takes the extras and lists that the CI and the devcontainer install, and then the commit's Python", async () => {
    const [today, then] = await recipesOf(python, {
      'pyproject.toml': pyproject,
      'dev.txt': 'e',
      '.devcontainer/devcontainer.json': '// A comment\n{ "postCreateCommand": "bash .devcontainer/up.sh", }',
      '.devcontainer/up.sh': 'pip install -r dev.txt',
      '.github/workflows/ci.yml': `jobs:
  test:
    strategy: { matrix: { python: [3.9, 3.10, pypy3] } }
    steps:
      - { uses: actions/setup-python@v5, with: { python-version: "\${{ matrix.python }}" } }
      - run: pip install ".[fast]" && pytest
  docs:
    steps: [{ run: 'pip install .[docs]' }]`,
    });
    expect(today).toMatchObject({
      setup: expect.stringMatching(/ pytest 'a>=1' b c -r dev.txt$/),
      setupFiles: ['dev.txt'],
    });
    expect(then?.setup).toMatch(/--python 3\.10\n.*--exclude-newer 2021-06-30/);
  });

  test.each([
    ['manage.py', '.venv/bin/python manage.py test --noinput -- site.shop.tests.test_cart'],
    ['site/manage.py', 'cd site\n../.venv/bin/python manage.py test --noinput -- shop.tests.test_cart'],
    ['runtests.py', '.venv/bin/python runtests.py'],
  ])("after pytest it tries the project's %s, on the same install", async (script, command) => {
    const [first, second] = await recipesOf(python, { [script]: '' }, { 'site/shop/tests/test_cart.py': '' });
    expect(first?.command).toContain('pytest.main()');
    expect(second).toEqual({ ...first, command });
  });

  test("Django gets the project's settings for tests", async () => {
    const files = { 'manage.py': '', 'config/settings/base.py': '', 'config/settings/test.py': '' };
    const [, own] = await recipesOf(python, files, { 'shop/tests.py': '' });
    expect(own?.command).toMatch(/ --settings=config\.settings\.test -- shop\.tests$/);
  });

  test('of a large module, only the tests that changed or that name changed source are run', async () => {
    const old = Array.from({ length: 201 }, (_none, at) => `def test_${at}():\n    f${at}()`).join('\n\n\n');
    const start = snapshot({ 'test_a.py': old, 'a.py': 'def f7(): pass\n\ndef f8(): pass' });
    const tests = [
      {
        path: 'test_a.py',
        text: `${old}\n\nclass Mixin:\n    def test(self): pass\n\n@slow\nclass NewTests(Mixin, TestCase): pass`,
      },
      { path: 'test_small.py', text: 'def test(): pass' },
    ];
    expect(
      await selectTests(start, tests, [{ path: 'a.py', text: 'def f7(): return 1\n\ndef f8(): pass' }]),
    ).toEqual(['test_a.py::test_7', 'test_a.py::NewTests', 'test_small.py']);
  });

  test('uv and Poetry install from their lockfiles, at first without the project', async () => {
    const [uv] = await recipesOf(python, {
      'pyproject.toml': `${pyproject}\n[dependency-groups]\ntests = []`,
      'uv.lock': '',
    });
    expect(uv?.setup).toContain(
      'uv sync --frozen --no-install-workspace --no-default-groups --group tests --extra test\n',
    );
    const [poetry] = await recipesOf(python, {
      'pyproject.toml': '',
      'poetry.lock': '# This file is automatically @generated by Poetry 1.8.3 and',
    });
    expect(poetry?.setup).toMatch(/poetry==1\.8\.3\n[^]*poetry install --no-interaction --no-root\n/);
  });
});

test('Maven installs on empty classes, and then on the sources, with none of their tests', async () => {
  const files = { 'pom.xml': '', 'core/pom.xml': '' };
  const [empty, real] = await recipesOf(maven, files, { 'core/src/test/java/ATest.java': '' });
  expect([empty?.setupFiles, real?.setupFiles]).toEqual([Object.keys(files), undefined]);
  expect(real?.setup).toMatch(/^mvn .* -pl core -am -Dtest=EmptyTest .* test$/m);
});

test('Go, Cargo and Maven run only the tests that changed', async () => {
  const command = async (...given: Parameters<typeof recipesOf>) => (await recipesOf(...given))[0]?.command;
  expect(
    await command(
      go,
      { 'go.mod': '', ...workflow({ run: 'go test -tags=slow ./...' }) },
      { 'a/a_test.go': 'func TestA(t)\nfunc help()' },
    ),
  ).toBe("go test -count=1 -vet=off -tags slow -run '^(TestA)$' ./a");
  const crates = {
    'Cargo.toml': '',
    'a/Cargo.toml': '',
    'a/src/lib.rs': '',
    ...workflow({ run: 'cargo test --features x' }),
  };
  expect(await command(cargo, crates, { 'a/tests/b.rs': '', 'a/src/c.rs': '' })).toBe(
    'cargo test --no-fail-fast --manifest-path a/Cargo.toml --features x --test b --lib',
  );
  expect(
    await command(
      maven,
      { 'pom.xml': '', 'a/pom.xml': '' },
      { 'a/src/test/java/BTest.java': '', 'a/src/test/java/Help.java': '' },
    ),
  ).toMatch(/ test -pl a -am -Dtest=BTest /);
});

test("Rust's tests are cut out of the source by its syntax", () => {
  const tests = '#[cfg(test)]\nmod tests {\n    const A: &str = "\n}";\n}';
  expect(splitInlineTests(`fn a() {}\n${tests}\nfn b() {}\n`)).toEqual({
    code: 'fn a() {}\n\nfn b() {}\n',
    tests: `\n${tests.replace('mod ', 'mod hidden_')}\n`,
  });
  expect(splitInlineTests('#[cfg(test)]\nmod tests;\n').tests).toBe('');
});

test('a CI file that is broken or odd teaches nothing, and one that is not names what a sandbox lacks', async () => {
  for (const text of ['[', 'jobs: 1', 'jobs: { a: { steps: [1, null] }, b: null }'])
    expect(
      (await readPipeline(snapshot({ '.github/workflows/a.yml': text, '.devcontainer.json': text })))
        .commands,
    ).toEqual([]);
  const gitlab =
    'unit:\n  services: [postgres]\n  script:\n    - apt-get -q install -y libpq-dev\n    - pytest';
  expect((await readPipeline(snapshot({ '.gitlab-ci.yml': gitlab }))).needs).toEqual([
    'the service postgres',
    'the system packages libpq-dev',
  ]);
});

test("Maven's install sees the files that may turn a profile on, and no source", async () => {
  const files = { 'pom.xml': '', 'src/site/profile.cover': '', 'src/main/java/A.java': '', 'README.md': '' };
  const [recipe] = await recipesOf(maven, files);
  expect(recipe?.setup).toContain('for file in src/site/profile.cover; do');
});
