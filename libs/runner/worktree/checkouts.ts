import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigurationError } from '#core/errors';
import { ownPrefix } from '#sandbox/cache/owner';
import { assertRoom, roomOn } from '#sandbox/disk-gauge';
import { mountOverlay } from '#sandbox/filesystem/overlay';
import { runTool } from '#sandbox/host';
import { removeWithImage } from '#sandbox/images/tags';
import type { Workspace } from './changes.js';
import { hasFilledDisk } from '../full-disk.js';
import { MASK, templateOf } from '../start/copied-folders.js';
import type { StartRepository } from '../start/start-repository.js';
import { Worktree } from './worktree.js';

export interface BranchOptions {
  /** The new worktree's folder is made in this one. */
  parent: string;
  /** False where no overlay can be mounted, and every file must be copied. */
  overlays: boolean;
  /** The layers of the image that lies beneath. */
  beneath?: readonly string[];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

async function branchOf(
  from: Worktree,
  folder: string,
  { overlays, beneath = [], env, signal }: BranchOptions,
): Promise<Worktree> {
  if (from.overlay) return new Worktree(folder, await mountOverlay(from.overlay.layers, folder, env));
  if (overlays) {
    const lower = [join(folder, MASK), from.folder, ...beneath];
    return new Worktree(folder, await mountOverlay(lower, folder, env, templateOf(from)));
  }
  const copy = new Worktree(folder);
  // `-a` keeps modes and times, by which git and make tell what has changed.
  await runTool('cp', ['-a', from.root, copy.root], signal);
  return copy;
}

/** Gives `work` a writable worktree that starts as `from` is, and removes it afterwards. No other code makes or removes one. */
export async function withBranch<T>(
  from: Worktree,
  options: BranchOptions,
  work: (worktree: Worktree) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(options.parent, await ownPrefix()));
  let worktree: Worktree | undefined;
  try {
    return await work((worktree = await branchOf(from, folder, options)));
  } finally {
    // A folder that can't be removed now must not cost a result. It is reclaimed once this process is gone.
    await worktree?.overlay?.unmount().catch(() => undefined);
    await removeWithImage(folder, options.env).catch(() => undefined);
  }
}

/** Gives `work` a worktree of its own that starts as the start repository is. */
export async function withCheckout<T>(
  start: StartRepository,
  options: BranchOptions,
  work: (checkout: Workspace) => Promise<T>,
): Promise<T> {
  const { parent, signal } = options;
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  assertRoom(parent);
  return withBranch(start.worktree, { ...options, beneath: start.image?.layers }, async (worktree) => {
    assertRoom(parent);
    const checkout = { start, worktree, room: roomOn(parent) };
    return work(checkout).catch(async (error: unknown) => {
      if (!(await hasFilledDisk(error, checkout, signal))) throw error;
      throw new ConfigurationError(
        "The agent filled the worker's disk. Free some space, or lower policy.limits.diskMb.",
      );
    });
  });
}
