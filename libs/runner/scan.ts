import type { Stats } from 'node:fs';
import { chmod, lstat, readdir } from 'node:fs/promises';
import pLimit from 'p-limit';
import { type BytePath, childOf, type Worktree } from './worktree.js';

/** Leaves room for one more name below the kernel's 4,096 bytes. */
const MAX_FOLDER_PATH_BYTES = 3500;
/** A folder whose own record is larger holds millions of names. */
const MAX_FOLDER_BYTES = 64 * 2 ** 20;

export interface Entry {
  kind: 'file' | 'executable' | 'symlink' | 'folder' | 'special';
  size: number;
  changedMs: number;
}

/** Parents come before their children. */
export type Listing = Map<BytePath, Entry>;

export class TooManyFilesError extends Error {}

function kindOf(stats: Stats): Entry['kind'] {
  if (stats.isFile()) return stats.mode & 0o100 ? 'executable' : 'file';
  if (stats.isSymbolicLink()) return 'symlink';
  return stats.isDirectory() ? 'folder' : 'special';
}

/** Gives the owner back what Pawl needs to read, lay and remove files. */
export async function unlock(path: Buffer): Promise<Entry> {
  const stats = await lstat(path);
  const needed = stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : 0;
  if ((stats.mode & needed) !== needed) await chmod(path, (stats.mode & 0o777) | needed);
  return { kind: kindOf(stats), size: stats.size, changedMs: stats.ctimeMs };
}

/**
 * Lists a worktree in which no process is alive, and follows no link. A folder too deep to be
 * named is discarded, since what it holds could be neither checked nor restored.
 */
export async function scan(worktree: Worktree, maxEntries: number, signal: AbortSignal): Promise<Listing> {
  const listing: Listing = new Map();
  const limit = pLimit(32);
  const assertRoom = (fits: boolean): void => {
    signal.throwIfAborted();
    if (!fits) throw new TooManyFilesError();
  };
  let count = 0;

  const namesIn = async ([folder, { size }]: [BytePath, Entry]): Promise<BytePath[]> => {
    assertRoom(size < MAX_FOLDER_BYTES && count <= maxEntries);
    const names = await readdir(worktree.at(folder), 'latin1');
    assertRoom((count += names.length) <= maxEntries);
    return names.map((name) => childOf(folder, name));
  };
  const inspect = async (path: BytePath): Promise<[BytePath, Entry][]> => {
    signal.throwIfAborted();
    const entry = await unlock(worktree.at(path));
    if (entry.kind === 'folder' && worktree.at(path).length > MAX_FOLDER_PATH_BYTES) {
      await worktree.discard(path);
      return [];
    }
    listing.set(path, entry);
    return entry.kind === 'folder' ? [[path, entry]] : [];
  };

  let folders: [BytePath, Entry][] = [['', await unlock(worktree.at(''))]];
  while (folders.length > 0) {
    const paths = (await limit.map(folders, namesIn)).flat();
    folders = [];
    for (let from = 0; from < paths.length; from += 256) {
      folders.push(...(await Promise.all(paths.slice(from, from + 256).map(inspect))).flat());
    }
  }
  return listing;
}
