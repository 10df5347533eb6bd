import { isUtf8 } from 'node:buffer';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MAX_FILE_BYTES } from '#core/file-tree';
import { exactRedactor } from '#core/redact';
import type { Change, Checkout, Survey } from './changes.js';
import { FAST_IMPORT, GitError, initRepository, rootCommits, runGit } from './git.js';
import type { Entry } from './scan.js';
import { type BytePath, type FileContent, parentsOf, toBytePath, toText, type Worktree } from './worktree.js';

const GIT_SECONDS = 60;
const MAX_IGNORE_BYTES = 2 ** 20;

/** To read: binary files are only named. */
export const FOR_REVIEW = {
  maxFiles: 2000,
  maxBytes: 16 * 2 ** 20,
  diffTree: 'git -c core.quotePath=false',
  flags: '',
};
/** To apply. */
export const FOR_APPLY = {
  maxFiles: 50_000,
  maxBytes: 2 * MAX_FILE_BYTES,
  diffTree: 'git',
  flags: '--binary',
};

export interface DiffOptions {
  purpose: typeof FOR_REVIEW;
  secrets: readonly string[];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export interface Diff {
  text: string;
  omittedPaths: string[];
}

type Sides = { before?: FileContent; after?: FileContent };

function isContent(entry?: Entry): entry is Entry & { kind: FileContent['mode'] } {
  return entry !== undefined && entry.kind !== 'folder' && entry.kind !== 'special';
}

/** Undefined where git fails or runs too long on what the agent left, which must not fail the trial. */
async function tryGit(
  script: string,
  cwd: string,
  input: Parameters<typeof runGit>[1]['input'],
  gitDir: string,
  { env, signal }: DiffOptions,
): Promise<Buffer | undefined> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new GitError()), GIT_SECONDS * 1000);
  try {
    return await runGit(script, {
      gitDir,
      cwd,
      env,
      input,
      signal: AbortSignal.any([signal, timeout.signal]),
    });
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function ignoredAmong(
  paths: readonly BytePath[],
  { listing }: Survey,
  worktree: Worktree,
  gitDir: string,
  options: DiffOptions,
): Promise<Set<BytePath>> {
  const folders = new Set(paths.flatMap((path) => ['', ...parentsOf(path).map((parent) => `${parent}/`)]));
  const lists = [...folders].flatMap((folder) => listing.get(`${folder}.gitignore`) ?? []);
  // Git would wait for ever on a FIFO, and load a file of any size.
  const isSafe = lists.every(({ kind, size }) => kind !== 'special' && size <= MAX_IGNORE_BYTES);
  if (lists.length === 0 || !isSafe) return new Set();
  const input = [Buffer.from(paths.map((path) => `./${path}\0`).join(''), 'latin1')];
  const script = 'exec git --work-tree=. check-ignore --no-index --stdin -z';
  const output = await tryGit(script, worktree.root, input, gitDir, options);
  return new Set(
    output
      ?.toString('latin1')
      .split('\0')
      .map((path) => path.slice('./'.length)),
  );
}

/** Before git sees it, since a secret can't be found in a binary patch. One that was there already must stay. */
function withoutSecrets({ before, after }: Sides, secrets: readonly string[]): Sides {
  const old = Buffer.from(before?.content ?? []);
  const added = secrets.filter((secret) => !old.includes(secret.trim()));
  if (!after || added.length === 0) return { before, after };
  const bytes = exactRedactor(added.map(toBytePath))(Buffer.from(after.content).toString('latin1'));
  return { before, after: { ...after, content: Buffer.from(bytes, 'latin1') } };
}

async function readSides({ start, worktree }: Checkout, { path, before, after }: Change): Promise<Sides> {
  const read = async (from: Worktree, entry?: Entry): Promise<FileContent | undefined> =>
    isContent(entry) ? { path, mode: entry.kind, content: await from.read(path, entry.kind) } : undefined;
  return { before: await read(start.worktree, before), after: await read(worktree, after) };
}

/** Git looks only at a file's start, and takes any encoding for text. A patch must survive as a string. */
function isText({ before, after }: Sides): boolean {
  return [before, after].every((side) => !side || (isUtf8(side.content) && !side.content.includes(0)));
}

async function render(files: Sides[], gitDir: string, options: DiffOptions): Promise<string | undefined> {
  const { diffTree, flags } = options.purpose;
  const branches: Record<string, FileContent[]> = {};
  const script = [FAST_IMPORT];
  for (const kind of ['text', 'binary']) {
    const group = files.filter((sides) => isText(sides) === (kind === 'text'));
    if (group.length === 0) continue;
    branches[`${kind}-before`] = group.flatMap(({ before }) => before ?? []);
    branches[`${kind}-after`] = group.flatMap(({ after }) => after ?? []);
    if (kind === 'binary') await writeFile(join(gitDir, 'binary'), '* -diff\n');
    const attributes = kind === 'binary' ? '-c core.attributesFile=binary' : '';
    script.push(`${diffTree} --bare ${attributes} diff-tree -r -p ${flags} ${kind}-before ${kind}-after`);
  }
  return (await tryGit(script.join('\n'), gitDir, rootCommits(branches), gitDir, options))?.toString();
}

/** What the agent changed, less the new files that git would ignore. Git sees none of the trial's own .git. */
export async function diffOf(checkout: Checkout, found: Survey, options: DiffOptions): Promise<Diff> {
  const { start, worktree } = checkout;
  const changes = found.changes.filter(
    ({ path, before, after }) =>
      (isContent(before) || isContent(after)) &&
      !/(^|\/)\.git(\/|$)/i.test(path) &&
      ![...parentsOf(path), path].some((part) => start.products.has(part)),
  );
  if (changes.length === 0) return { text: '', omittedPaths: [] };

  const gitDir = join(worktree.folder, 'diff.git');
  initRepository(gitDir);
  const added = changes.filter(({ before }) => !isContent(before)).map(({ path }) => path);
  const ignored = await ignoredAmong(added, found, worktree, gitDir, options);
  const wanted = changes.filter(({ path }) => !ignored.has(path));

  const files: Sides[] = [];
  const omitted: Change[] = [];
  let room = options.purpose.maxBytes;
  for (const change of wanted) {
    options.signal.throwIfAborted();
    const bytes = [change.before, change.after].filter(isContent).reduce((sum, { size }) => sum + size, 0);
    if (bytes > room || files.length >= options.purpose.maxFiles) {
      omitted.push(change);
      continue;
    }
    room -= bytes;
    files.push(withoutSecrets(await readSides(checkout, change), options.secrets));
  }
  const text = files.length > 0 ? await render(files, gitDir, options) : '';
  return {
    text: text ?? '',
    omittedPaths: (text === undefined ? wanted : omitted).map(({ path }) => toText(path)),
  };
}
