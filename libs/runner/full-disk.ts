import { DiskFullError, roomOn, spaceUsed } from '#sandbox/disk-gauge';
import { runTool } from '#sandbox/host';
import { templateOf } from './start/copied-folders.js';
import type { Workspace } from './worktree/changes.js';

/**
 * Whether an error comes of a full disk that is this session's doing: it took at least half of the
 * room that it began with. Any other session that meets the full disk is retried.
 */
export async function hasFilledDisk(
  error: unknown,
  { start, worktree, room }: Workspace,
  signal: AbortSignal,
): Promise<boolean> {
  if (signal.aborted || !(error instanceof DiskFullError || roomOn(worktree.folder).isFull)) return false;
  // What can't be listed would not be counted.
  await runTool('chmod', ['-R', 'u+rX', worktree.folder], signal).catch(() => undefined);
  const copied = worktree.overlay ? templateOf(start.worktree) : start.worktree.root;
  for (const unit of ['bytes', 'files'] as const) {
    const now = await spaceUsed([worktree.folder], unit, signal);
    if (now - (await spaceUsed([copied], unit, signal)) >= room[unit] / 2) return true;
  }
  return false;
}
