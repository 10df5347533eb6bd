import pLimit from 'p-limit';
import { runScript, scriptFailure } from '../commands.js';
import type { Run } from '../run.js';

/** The agent has broken the record that its writes are checked against. That ends the session, as its own failure. */
export class SnapshotError extends Error {}

// A repository of Pawl's own in the scratch folder, so that the agent's commits and resets hide nothing.
const PREPARE = `
  export GIT_DIR="$1" GIT_WORK_TREE=. GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
  git() { command git -c core.looseCompression=0 -c core.excludesFile=/dev/null -c core.hooksPath=/dev/null "$@"; }
  shift`;

// Prints the tree's id, then the paths that differ from $1. The other arguments are globs to track though ignored.
const TAKE = `${PREPARE}
  since="$1"; shift
  [ -d "$GIT_DIR" ] || git init -q --template= || exit
  mkdir -p "$GIT_DIR/info" && echo '* -text -ident -filter -working-tree-encoding' > "$GIT_DIR/info/attributes" || exit
  git add --all --ignore-errors . 2>/dev/null
  [ $# = 0 ] || git ls-files -z --others -- "$@" | git update-index --add -z --stdin || exit
  tree=$(git write-tree) || exit
  printf '%s\\0' "$tree"
  [ -z "$since" ] || git diff-tree -r -z --name-only "$since" "$tree"`;

const RESTORE = `${PREPARE}
  git --literal-pathspecs restore --source="$1" --staged --worktree --pathspec-from-file=- --pathspec-file-nul`;

export interface Changes {
  kept: string[];
  undone: string[];
}

/** Sees what commands really changed in the worktree, and undoes what they may not. It costs nothing until used. */
export class Snapshots {
  readonly #run: Pick<Run, 'sandbox' | 'signal'>;
  readonly #pathspecs: string[];
  #start: string | undefined;
  /** Subagents think at once but write in turn, which is what makes each change attributable. */
  readonly alone = pLimit(1);

  constructor(run: Pick<Run, 'sandbox' | 'signal'>, trackedThoughIgnored: readonly string[]) {
    this.#run = run;
    this.#pathspecs = trackedThoughIgnored.flatMap((glob) => [`:(glob)${glob}`, `:(glob)${glob}/**`]);
  }

  async markStart(): Promise<void> {
    [this.#start] = await this.#take('');
  }

  /** Puts back, as it was at the start, each path that may not change. */
  async undoSinceStart(mayChange: (path: string) => boolean): Promise<string[]> {
    return this.#start === undefined ? [] : (await this.#undo(this.#start, mayChange)).undone;
  }

  watch<T>(work: () => Promise<T>, mayChange: (path: string) => boolean): Promise<Changes & { value: T }> {
    return this.alone(async () => {
      const [before = ''] = await this.#take('');
      const value = await work();
      return { value, ...(await this.#undo(before, mayChange)) };
    });
  }

  async #undo(since: string, mayChange: (path: string) => boolean): Promise<Changes> {
    const [, ...paths] = await this.#take(since);
    const undone = paths.filter((path) => !mayChange(path));
    if (undone.length > 0) await this.#git(RESTORE, [since], undone.join('\0'));
    return { kept: paths.filter(mayChange), undone };
  }

  async #take(since: string): Promise<string[]> {
    return (await this.#git(TAKE, [since, ...this.#pathspecs])).split('\0').slice(0, -1);
  }

  async #git(script: string, args: string[], stdin?: string): Promise<string> {
    const repository = `${this.#run.sandbox.scratch}/.pawl-snapshots`;
    const result = await runScript(this.#run, script, [repository, ...args], { stdin });
    if (result.exitCode === 0 && !result.truncated) return result.stdout.toString();
    const cause = result.truncated ? 'too many files changed' : scriptFailure(result).output;
    throw new SnapshotError(`The worktree's changes could not be checked: ${cause}`);
  }
}
