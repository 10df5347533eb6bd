import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa, ExecaError } from 'execa';
import { ConflictError } from '#core/errors';
import type { GitRepository } from './git-repository.js';

export interface PatchCommit {
  parent: string;
  patch: string;
  branch: string;
  message: string;
}

/** Commits a patch to a new branch, through an index of its own: the checkout and its index are not touched. */
export async function commitPatch(
  { root }: GitRepository,
  { parent, patch, branch, message }: PatchCommit,
): Promise<string> {
  const folder = await mkdtemp(path.join(tmpdir(), 'pawl-index-'));
  const git = async (args: string[], input = ''): Promise<string> =>
    (await execa('git', args, { cwd: root, input, env: { GIT_INDEX_FILE: path.join(folder, 'index') } }))
      .stdout;
  try {
    await git(['read-tree', parent]);
    await git(['apply', '--cached', '--whitespace=nowarn', '-'], patch);
    const commit = await git(['commit-tree', await git(['write-tree']), '-p', parent], message);
    await git(['branch', '--no-track', '--', branch, commit]);
    return commit;
  } catch (error) {
    if (!(error instanceof ExecaError)) throw error;
    throw new ConflictError(`Can't make the branch ${branch}. ${String(error.stderr)}`);
  } finally {
    await rm(folder, { recursive: true });
  }
}
