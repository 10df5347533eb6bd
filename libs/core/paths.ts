/** Where a sandbox shows the worktree, unless its task names another place. */
export const WORKTREE = '/pawl/worktree';

export function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Whether `path` is `folder` or lies below it. Both are normalised, and start from the same place. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? folder : `${folder}/`);
}
