import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf } from '#core/digest';
import type { BlobSource } from '#core/file-tree';
import { cachedFolder } from '#sandbox/folder-cache';
import { FAST_IMPORT, IDENTITY, initRepository, rootCommits, runGit } from './git.js';
import { type Entry, type Listing, scan } from './scan.js';
import { runSetup, type SandboxBasics } from './setup.js';
import { type BytePath, type FileContent, filesOf, Worktree } from './worktree.js';

export const EXCLUDE_FILE = '.git/info/exclude';

// A copy has new inodes and ctimes; going by size and mtime spares git reading every file again.
const CONFIG = `[core]
\trepositoryformatversion = 0
\tfilemode = true
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
\tuseReplaceRefs = false
\tfsync = none
[user]
\tname = ${IDENTITY.name}
\temail = ${IDENTITY.email}
[gc]
\tauto = 0
[maintenance]
\tauto = false
`;

/** The files are stored as they are, so a conversion would show each as modified. */
const ATTRIBUTES = '* -text -eol -ident -filter -working-tree-encoding\n';

export interface StartRecipe {
  /** For messages, such as `task slugify`. */
  name: string;
  workspace: string;
  uncommitted?: string;
  setup?: string;
}

/** Shared by trials, which only ever copy it. */
export interface StartRepository {
  worktree: Worktree;
  listing: Listing;
  /** What the setup made: in every trial, and in no diff. */
  products: Set<BytePath>;
}

interface Manifest {
  listing: [BytePath, Entry][];
  products: BytePath[];
}

interface Context {
  blobs: BlobSource;
  basics: SandboxBasics;
  signal: AbortSignal;
}

export function textFile(path: BytePath, text: string): FileContent {
  return { path, mode: 'file', content: Buffer.from(text, 'latin1') };
}

function excluding(paths: readonly BytePath[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}\n`).join('');
}

async function build(folder: string, recipe: StartRecipe, { blobs, basics, signal }: Context): Promise<void> {
  const worktree = new Worktree(folder);
  const gitDir = join(worktree.root, '.git');
  await mkdir(worktree.root);
  await initRepository(gitDir);
  await worktree.lay([
    textFile('.git/config', CONFIG),
    textFile('.git/info/attributes', ATTRIBUTES),
    textFile(EXCLUDE_FILE, ''),
  ]);
  await worktree.makeFolder('.git/hooks');
  await runGit(`${FAST_IMPORT}; git read-tree --reset -u main`, {
    gitDir,
    cwd: worktree.root,
    env: basics.env,
    input: rootCommits({ main: filesOf(blobs, recipe.workspace) }),
    signal,
  });

  const products = recipe.setup
    ? await runSetup(recipe.setup, worktree, { name: recipe.name, basics, signal })
    : [];
  if (recipe.setup) {
    const hasExclude = (await scan(worktree, Infinity, signal)).get(EXCLUDE_FILE)?.kind === 'file';
    const excluded = hasExclude ? await readFile(worktree.at(EXCLUDE_FILE), 'latin1') : '';
    await worktree.lay([textFile(EXCLUDE_FILE, `${excluded}\n${excluding(products)}`)]);
  }
  await worktree.lay(filesOf(blobs, recipe.uncommitted));
  const manifest: Manifest = { listing: [...(await scan(worktree, Infinity, signal))], products };
  await writeFile(join(folder, 'manifest.json'), JSON.stringify(manifest));
}

/** A repository of one commit, built the first time that any worker on this home needs it. */
export async function startRepository(recipe: StartRecipe, context: Context): Promise<StartRepository> {
  const { workspace, uncommitted, setup } = recipe;
  // What a setup builds may hold the worktree's path, or code for this Node alone.
  const machine = setup && [context.basics.isolation === 'none', process.versions.modules, process.arch];
  const version = digestOf({ workspace, uncommitted, setup, machine, CONFIG, ATTRIBUTES });
  const folder = await cachedFolder(
    context.basics.cache,
    `start-${version.slice(0, 32)}`,
    (partial) => build(partial, recipe, context),
    context.signal,
  );
  const { listing, products } = JSON.parse(await readFile(join(folder, 'manifest.json'), 'utf8')) as Manifest;
  return { worktree: new Worktree(folder), listing: new Map(listing), products: new Set(products) };
}
