import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commitAll, type Files, git, tempRepository } from '../../../test/support/files.js';
import { GitRepository } from '../git/repository.js';
import { LeftOut, type TaskDraft } from '../task-imports/draft.js';
import { Patience } from '../task-imports/patience.js';
import { mine, type MiningOptions } from './mine.js';

const START = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'slug.js': 'export function slug(text) {\n  return text;\n}\n',
};
const TEST = { 'test/a.test.js': "assert.equal(slug('a1'), 'a1');\n" };
const FIX = { 'slug.js': 'export function slug(text) {\n  return text.trim();\n}\n' };

/** Newest first. */
async function draftsOf(folder: string, options: Partial<MiningOptions> = {}) {
  const repository = await GitRepository.at(folder);
  const drafts = [];
  for await (const { id, parts, ...candidate } of mine({
    repository,
    head: 'HEAD',
    maxCommits: 20,
    suiteDir: '/none',
    ...options,
  }))
    drafts.push({
      id,
      members: parts,
      ...(await candidate.draft().catch(({ reason }: LeftOut) => ({ reason }))),
    });
  return drafts as (TaskDraft & { id: string; members: string[]; reason?: string })[];
}

async function draftOf(message: string, files: Files, options?: Partial<MiningOptions>, start: Files = {}) {
  const folder = tempRepository({ ...START, ...start });
  commitAll(folder, files, message);
  return (await draftsOf(folder, options))[0]!;
}

test('a prompt gives the signatures, options and texts that the tests use, and neither a body nor any code of a test', async () => {
  const { spec } = await draftOf('Limit how long a slug may be, by slicing it', {
    'CHANGELOG.md': '## Next\n\n- A slug that is over its limit is refused.\n',
    'slug.js': `export function slug(text) {\n  return text;\n}
/** Cuts at a hyphen. */
export function shorten(text, options) {
  const outcome = text.slice(0, options.maxLength);
  if (!outcome) throw new RangeError('The limit ' + 'is too low');
}
export function unused() {}\n`,
    'test/a.test.js': `test('refuses a limit of zero', () => {
  const outcome = () => shorten('a', { maxLength: 0 });
  assert.throws(outcome, RangeError, 'limit is too low');
});\n`,
  });
  expect(spec.prompt.split('\n\n').slice(1)).toEqual([
    'Limit how long a slug may be',
    'As the documentation is to put it:',
    '- A slug that is over its limit is refused.',
    'shorten: Cuts at a hyphen.',
    'The new tests are about:\n- refuses a limit of zero',
    'The tests use these new or changed declarations:\n- `export function shorten(text, options)`, in slug.js',
    'They use these new options or keys:\n- `maxLength`',
    'They expect these errors, for input that is wrong:\n- `RangeError`',
    'They expect these texts:\n- `The limit is too low`',
  ]);
});

test.each([
  ['fix: use optional chaining to read the text', {}, 'states_fix'],
  ['fix: `slug` only copy the text if it has outer spaces', {}, 'states_fix'],
  ['Drop outer spaces before lowering any slug', {}, 'states_fix'],
  ['A slug of a pasted title is now trimmed at both ends', {}, 'states_fix'],
  ['Fix the bug in slugs', {}, 'says_too_little'],
  ['Handle edge cases of outer spaces in any pasted slug', {}, 'says_too_little'],
  [
    'Drop outer spaces from any slug',
    { 'slug.js': 'this._kept = 1', 'test/a.test.js': 'slug._kept' },
    'says_too_little',
  ],
  ['Drop outer spaces from any slug', { 'test/a.snap': 'a' }, 'says_too_little'],
  [
    'Drop outer spaces from any slug',
    { 'slug.js': 'export function _tidy() {}', 'test/a.test.js': '_tidy()' },
    'says_too_little',
  ],
])('%j with %j is left out, or kept with a doubt', async (message, files, reason) => {
  expect(await draftOf(message, { ...FIX, ...TEST, ...files })).toMatchObject({ reason });
  expect((await draftOf(message, { ...FIX, ...TEST, ...files }, { keepFlagged: true })).doubts).not.toEqual(
    [],
  );
});

test('a subject that states the fix gives way to its purpose or to the problem, unless the change is tiny', async () => {
  const problem =
    'A title pasted from another page often has outer spaces, which ended up as hyphens at both ends of its slug.';
  const larger = {
    'slug.js': 'let from = 0;\nlet to = 0;\nfrom = first(text);\nto = last(text);\n',
    ...TEST,
  };
  const workOf = async (message: string) =>
    (await draftOf(message, larger)).spec.prompt.split('\n\n').slice(1);
  expect(await workOf(`Track two offsets\n\n${problem}`)).toEqual([problem]);
  expect(await workOf('Track two offsets to avoid hyphens at both ends of a slug')).toEqual([
    'avoid hyphens at both ends of a slug',
  ]);
  expect(await draftOf(`Use trim on the text\n\n${problem}`, { ...FIX, ...TEST })).toMatchObject({
    reason: 'states_fix',
  });
});

test('a commit that was carried to another branch is one task, though its lines and changelog differ', async () => {
  const folder = tempRepository(START);
  const subject = 'Drop outer spaces from any slug';
  commitAll(folder, { ...FIX, ...TEST }, subject);
  commitAll(
    folder,
    { 'slug.js': `${FIX['slug.js']}a();\nb();\n`, 'test/a.test.js': 'a', 'NEWS.md': 'A' },
    subject,
  );
  expect((await draftsOf(folder))[1]).toMatchObject({ reason: 'repeated' });
});

test.each([
  { 'slug.js': `// Of a title.\n${START['slug.js']}` },
  { 'pnpm-workspace.yaml': 'catalog: { a: 2 }' },
])('no run is spent on %j', async (files) =>
  expect(await draftOf('Drop outer spaces from any slug', { ...files, ...TEST })).toMatchObject({
    reason: 'no_source',
  }),
);

test('a merged pull request is one task, unless it is too large', async () => {
  const folder = tempRepository(START);
  const request = (name: string, ...commits: [Files, string][]) => {
    git(folder, 'switch', '--quiet', '--create', name);
    const ids = commits.map(([files, message]) => `commit-${commitAll(folder, files, message).slice(0, 10)}`);
    git(folder, 'switch', '--quiet', '-');
    git(
      folder,
      'merge',
      '--quiet',
      '--no-ff',
      '-m',
      `Merge pull request #1 from a/${name}\n\nDrop outer spaces from any slug`,
      name,
    );
    return ids;
  };
  const base = git(folder, 'rev-parse', 'HEAD');
  const small = request('small', [FIX, 'wip'], [TEST, 'Add a test']);
  const merge = `commit-${git(folder, 'rev-parse', 'HEAD').slice(0, 10)}`;
  const large = request(
    'large',
    [{ 'big.js': '\n'.repeat(500) }, 'Write much'],
    [{ 'b.js': '' }, 'Write little'],
  );
  const drafts = await draftsOf(folder);
  expect(drafts.map(({ id }) => id)).toEqual([...large.toReversed(), merge]);
  expect(drafts[2]).toMatchObject({
    members: small,
    spec: { commit: base, prompt: expect.stringContaining('\n\nDrop outer spaces from any slug') },
    parts: { hidden: [{ path: 'test/a.test.js' }], solution: [{ path: 'slug.js' }] },
  });
});

test('a project in a folder is installed and tested there', async () => {
  const start = { 'api/go.mod': 'module a' };
  const { spec } = await draftOf(
    'Answer every ping with a pong',
    { 'api/a.go': '', 'api/a_test.go': 'func TestA()' },
    {},
    start,
  );
  expect(spec).toMatchObject({
    env: { GOMODCACHE: '$PWD/api/.pawl-deps/go' },
    setup: expect.stringMatching(/^set -e\nmkdir -p api\ncd api\n/),
    setupFiles: ['api/go.mod'],
    criteria: [{ command: expect.stringMatching(/^cd api\ngo test .* \.\/$/) }],
  });
});

test('a submodule or a file in Git LFS is named as the cause', async () => {
  const message = 'Drop outer spaces from any slug';
  const pointer = { 'test/a.bin': 'version https://git-lfs.github.com/spec/v1\n' };
  expect(await draftOf(message, { ...FIX, ...TEST, ...pointer })).toMatchObject({ reason: 'needs_lfs' });
  const start = {
    '.gitmodules': '[submodule "x"]\n\tpath = test/corpus\n',
    '.gitattributes': '*.bin filter=lfs\n',
    'old.bin': '',
  };
  const { explain } = await draftOf(message, { ...FIX, ...TEST }, {}, start);
  const causeOf = (output: string) => explain?.(new LeftOut('solution_fails', output));
  expect(causeOf('ENOENT test/corpus/a')?.reason).toBe('needs_submodule');
  expect(causeOf('old.bin is no image')?.reason).toBe('needs_lfs');
  expect(causeOf('1 is not 2')).toMatchObject({
    reason: 'solution_fails',
    message: expect.stringContaining('the submodule test/corpus'),
  });
});

test('mining stops soon on a cause in the machine, and later on failures of the commits', () => {
  const haltAfter = (output: string, { hasWorked = false, wasKnown = false } = {}) => {
    const patience = new Patience();
    if (hasWorked) patience.worked();
    for (let tries = 0; tries < 50 && !patience.halt; tries++) patience.failed(output, wasKnown);
    return patience.halt;
  };
  expect(haltAfter('bash: line 2: mvn: command not found', { wasKnown: true })).toEqual({
    cause: 'missing_program',
    count: 3,
    program: 'mvn',
  });
  expect(haltAfter('npm error code E401')).toMatchObject({ cause: 'registry_refuses', count: 3 });
  expect([haltAfter('1 is not 2')?.count, haltAfter('1 is not 2', { hasWorked: true })?.count]).toEqual([
    8, 15,
  ]);
  expect(haltAfter('The lockfile is out of date', { wasKnown: true })).toBeUndefined();
});

test.each([
  ['static/app.js', 50_000],
  ['test/data.json', 400_000],
])('a minified %s is too large, although it is one line', async (file, repeats) => {
  const draft = await draftOf('Trim the spaces around a slug', {
    ...FIX,
    ...TEST,
    [file]: 'f(a1);'.repeat(repeats),
  });
  expect(draft.reason).toBe('too_large');
});

test('a word is new unless some file holds it whole', async () => {
  const repository = await GitRepository.at(tempRepository({ 'a.js': 'max_width($el, cut, unkept)' }));
  const words = ['max', 'max_width', '$el', '$on', 'cut', 'kept'];
  expect(await repository.absentWords('HEAD', words)).toEqual(['max', '$on', 'kept']);
});

test("a damaged clone is refused in git's own words", async () => {
  const folder = tempRepository(START);
  commitAll(folder, { ...FIX, ...TEST }, 'Trim the spaces around a slug');
  const blob = git(folder, 'rev-parse', 'HEAD:slug.js');
  rmSync(`${folder}/.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`);
  await expect(draftsOf(folder)).rejects.toThrow(
    new RegExp(`^git could not read the repository: .*${blob}$`),
  );
});
