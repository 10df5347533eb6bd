import pLimit from 'p-limit';
import type { Workplace } from '../commands.js';
import { GuardError, guardScript } from '../guards/guard-script.js';
import { PRIVATE_GIT } from '../guards/private-git.js';

const PREPARE = `${PRIVATE_GIT}
  seal() { cat "$GIT_DIR/index" "$GIT_DIR/config" "$GIT_DIR"/info/* 2>/dev/null | git hash-object --stdin; }`;

const BEFORE = `${PREPARE}
  create && snapshot && seal`;

// A subagent can reach that repository, so the worker holds a digest of what decides a snapshot.
const CHANGES = `${PREPARE}
  [ "$(seal)" = "$3" ] || { echo 'The record of them was altered.' >&2; exit 1; }
  tree=$(snapshot) && git --no-replace-objects diff-tree -r -z --name-only "$2" "$tree"`;

const RESTORE = `${PREPARE}
  git restore --source="$2" --staged --worktree --pathspec-from-file=- --pathspec-file-nul`;

export interface Watched<T> {
  value: T;
  kept: string[];
  undone: string[];
}

/** Sees what a call really changed among the files that git does not ignore. It costs nothing until used. */
export class Snapshots {
  readonly #run: Workplace;
  /** Subagents think at once but write in turn, which is what makes each change attributable. */
  readonly alone = pLimit(1);

  constructor(run: Workplace) {
    this.#run = run;
  }

  watch<T>(work: () => Promise<T>, mayChange: (path: string) => boolean): Promise<Watched<T>> {
    return this.alone(async () => {
      const [tree, seal] = (await this.#git(BEFORE, [])).split('\n');
      if (!tree || !seal) throw new GuardError('git gave no snapshot of the worktree.');
      const value = await work();
      const paths = (await this.#git(CHANGES, [tree, seal])).split('\0').slice(0, -1);
      const undone = paths.filter((path) => !mayChange(path));
      if (undone.length > 0) await this.#git(RESTORE, [tree], undone.join('\0'));
      return { value, kept: paths.filter(mayChange), undone };
    });
  }

  async #git(script: string, args: string[], stdin?: string): Promise<string> {
    const repository = `${this.#run.sandbox.scratch}/.pawl-snapshots`;
    return (await guardScript(this.#run, script, [repository, ...args], stdin)).toString();
  }
}
