import { readFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf } from '#core/digest';
import { cachedFolder, describeEntry } from '#sandbox/cache/folder-cache';
import { runTool } from '#sandbox/host';
import { type Image, isInEngine } from '#sandbox/images/image';
import { imageOwnedBy, removeWithImage } from '#sandbox/images/tags';
import type { Stage } from '../setup.js';
import { prepareCopiedFolders } from './copied-folders.js';
import { ATTRIBUTES, commit, CONFIG, EXCLUDE_FILE, textFile } from './first-commit.js';
import { outlineOf } from './outline.js';
import { addProducts, machineOf } from './products.js';
import type { Entry, Listing } from '../worktree/scan.js';
import { type BytePath, filesOf, Worktree } from '../worktree/worktree.js';

/** Raised when a start repository's folder comes to hold something else, so that older ones are not used. */
const FORMAT = 2;

export interface StartRecipe {
  /** For messages, such as `task slugify`. */
  name: string;
  workspace: string;
  uncommitted?: string;
  setup?: string;
  /** The only files that the setup reads. Tasks that agree on them share one run of it. */
  setupFiles?: readonly string[];
  /** The workspace is laid over what this has at its working folder, and the setup runs in it. */
  image?: Image;
  workdir?: string;
  /** Whether worktrees will be overlays of it. */
  overlays?: boolean;
}

/** Shared by trials, which never write to it. */
export interface StartRepository {
  worktree: Worktree;
  /** Its files, but of the setup's products only the top. `worktree.entryAt` knows of the rest. */
  outline: Listing;
  /** The paths that the setup made. Every trial has them, and no diff shows them. */
  products: Set<BytePath>;
  /** As the setup left it. */
  image?: Image;
}

interface Manifest {
  outline: [BytePath, Entry][];
  products: BytePath[];
}

function excluding(paths: readonly BytePath[]): string {
  return paths.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}\n`).join('');
}

async function build(folder: string, recipe: StartRecipe, context: Stage): Promise<void> {
  const { blobs, signal } = context;
  const { name, setup, setupFiles, image } = recipe;
  const tree = await blobs.readTree(recipe.workspace);
  const worktree = new Worktree(folder);
  if (image) await runTool('cp', ['-a', image.files, worktree.root], signal);
  // A task that brings no files starts as its image is, with the repository that the image has there, or with none.
  if (!image || tree.length > 0) await commit(worktree, tree, context);
  const products = setup
    ? await addProducts(worktree, tree, { setup, setupFiles }, { ...context, name })
    : [];
  if (setup && worktree.entryAt('.git')?.kind === 'folder') {
    const hasExclude = worktree.entryAt(EXCLUDE_FILE)?.kind === 'file';
    const excluded = hasExclude ? await readFile(worktree.at(EXCLUDE_FILE), 'latin1') : '';
    await worktree.lay([textFile(EXCLUDE_FILE, `${excluded}\n${excluding(products)}`)]);
  }
  await worktree.lay(filesOf(blobs, recipe.uncommitted));
  const outline = await outlineOf(worktree, products, signal);
  if (recipe.overlays) await prepareCopiedFolders(worktree, { outline, products }, signal);
  const manifest: Manifest = { outline: [...outline], products };
  await writeFile(join(folder, 'manifest.json'), JSON.stringify(manifest));
  await describeEntry(folder, name);
}

/** A repository of one commit, built the first time that any worker on this home needs it. */
export async function startRepository(recipe: StartRecipe, stage: Stage): Promise<StartRepository> {
  const { workspace, uncommitted, setup, setupFiles, image, workdir, overlays } = recipe;
  // An agent's own source is built from within a trial, and shares nothing with that trial's task.
  const basics = { ...stage.basics, overlay: undefined, image: image && { ...image }, workdir };
  const context = { ...stage, basics };
  const machine = setup && (await machineOf(context));
  const key = { workspace, uncommitted, setup, setupFiles, machine, image: image?.tag, overlays };
  const folder = await cachedFolder(
    basics.cache,
    `start-${digestOf({ ...key, CONFIG, ATTRIBUTES, FORMAT }).slice(0, 32)}`,
    (partial) => build(partial, recipe, context),
    stage.signal,
  );
  const owned = image && (await imageOwnedBy(folder));
  if (owned && !(await isInEngine(owned.tag, basics.env))) {
    await removeWithImage(folder, basics.env);
    return startRepository(recipe, stage);
  }
  const { outline, products } = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8')) as Manifest;
  return {
    worktree: new Worktree(folder),
    outline: new Map(outline),
    products: new Set(products),
    image: image && { ...image, tag: owned?.tag ?? image.tag },
  };
}
