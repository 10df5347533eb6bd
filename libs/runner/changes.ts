import { MAX_FILE_BYTES } from '#core/file-tree';
import type { Space } from '#sandbox/disk-gauge';
import { type Entry, type Listing, scan } from './scan.js';
import type { StartRepository } from './start-repository.js';
import { type BytePath, parentsOf, type Worktree } from './worktree.js';

export const MAX_NEW_FILES = 200_000;

export interface Change {
  path: BytePath;
  before?: Entry;
  after?: Entry;
}

/** A worktree, with what it was copied from. */
export interface Checkout {
  start: StartRepository;
  worktree: Worktree;
  /** By the file system's clock. No process can set a file's ctime back to before it. */
  copiedMs: number;
  /** What was free on the disk once it was copied. */
  room: Space;
}

export interface Survey {
  listing: Listing;
  /** Parents come before their children. */
  changes: Change[];
}

function touchTest(start: Listing, now: Listing, copiedMs: number): (path: BytePath) => boolean {
  const nameOf = (path: BytePath): string => path.slice(path.lastIndexOf('/') + 1);
  const namesakes = new Map<string, number>();
  for (const path of start.keys()) namesakes.set(nameOf(path), (namesakes.get(nameOf(path)) ?? 0) + 1);
  const isNewer = (path: BytePath): boolean => (now.get(path)?.changedMs ?? copiedMs) >= copiedMs;
  // By moving folders, an agent can put a namesake with an old ctime in a file's place.
  return (path) => isNewer(path) || (namesakes.get(nameOf(path)) !== 1 && parentsOf(path).some(isNewer));
}

/** Finds what differs from the start by looking at the files themselves. Git would believe the agent's index. */
export async function survey({ start, worktree, copiedMs }: Checkout, signal: AbortSignal): Promise<Survey> {
  const listing = await scan(worktree, start.listing.size + MAX_NEW_FILES, signal);
  const isTouched = touchTest(start.listing, listing, copiedMs);

  const changes: Change[] = [];
  const doubtful: { change: Change; mode: 'file' | 'executable' | 'symlink' }[] = [];
  for (const [path, after] of listing) {
    const change = { path, before: start.listing.get(path), after };
    if (change.before?.kind !== after.kind) changes.push(change);
    else if (after.kind === 'folder' || after.kind === 'special' || !isTouched(path)) continue;
    else if (change.before.size !== after.size) changes.push(change);
    else if (after.size <= MAX_FILE_BYTES) doubtful.push({ change, mode: after.kind });
    else changes.push(change);
  }
  for (const { change, mode } of doubtful) {
    signal.throwIfAborted();
    const before = await start.worktree.read(change.path, mode);
    if (!before.equals(await worktree.read(change.path, mode))) changes.push(change);
  }
  for (const [path, before] of start.listing) if (!listing.has(path)) changes.push({ path, before });
  return { listing, changes: changes.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}
