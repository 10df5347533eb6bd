import pLimit from 'p-limit';
import type { Workplace } from '#agent/builtin/commands';
import { guardScript } from '#agent/builtin/guards/guard-script';
import { PRIVATE_GIT } from '#agent/builtin/guards/private-git';
import type { BlobSource, FileEntry, FileTree } from '#core/tasks/file-tree';

// The session's processes are still alive and could swap a folder for a link, so the worker reads and writes no file
// itself. All of it is done in the sandbox, with a repository of Pawl's own that the agent's commits don't affect.

// The index starts from HEAD, so that a tracked file counts even where .gitignore names it.
const BEGIN = `
  head=$(git rev-parse 'HEAD^{tree}') || exit
  ${PRIVATE_GIT}
  create || exit
  echo "$PWD/.git/objects" > "$GIT_DIR/objects/info/alternates"
  git read-tree "$head" && snapshot`;

const DIFF = `${PRIVATE_GIT}
  tree=$(snapshot) && echo "$tree" && git diff-tree -r -p --binary "$2" "$tree"`;

const UNDO = `${PRIVATE_GIT}
  [ "$2" = "$3" ] || { git read-tree --reset "$3" && git diff-tree -r -z --name-only "$2" "$3" |
    git restore --source="$2" --worktree --pathspec-from-file=- --pathspec-file-nul; } || exit
  git read-tree --reset "$2"`;

const LAY = `${PRIVATE_GIT}
  rm -rf "./$2" || exit
  [ "$3" = none ] || mkdir -p "$(dirname "./$2")" || exit
  case $3 in
    symlink) ln -s -- "$(cat)" "./$2" ;;
    file) cat > "./$2" ;;
    executable) cat > "./$2" && chmod +x "./$2" ;;
  esac && git update-index --add --remove --replace -- "$2" && git write-tree`;

/** A path, and what is there now. Nothing, if it was deleted. */
export type Change = [path: string, entry?: FileEntry];

/** Deletions come first, since a file may take the place of a folder. */
export function changesBetween(before: FileTree, after: FileTree): Change[] {
  const [old, now] = [
    new Map(before.map((entry) => [entry.path, entry])),
    new Set(after.map(({ path }) => path)),
  ];
  return [
    ...before.filter(({ path }) => !now.has(path)).map(({ path }): Change => [path]),
    ...after
      .filter(({ path, blob, mode }) => old.get(path)?.blob !== blob || old.get(path)?.mode !== mode)
      .map((entry): Change => [entry.path, entry]),
  ];
}

/** The files of a live session: what the agent has changed since they last matched the user's checkout. */
export class LiveFiles {
  readonly #inTurn = pLimit(1);
  /** Git's trees: the checkout's, and the one that the last patch leads to. */
  #base = '';
  #patched = '';

  constructor(private readonly place: Workplace) {}

  async begin(): Promise<void> {
    this.#base = this.#patched = await this.#tree(BEGIN, []);
  }

  patch(): Promise<Buffer> {
    return this.#inTurn(async () => {
      const output = await this.#git(DIFF, [this.#base]);
      const end = output.indexOf('\n');
      this.#patched = output.subarray(0, end).toString();
      return output.subarray(end + 1);
    });
  }

  /** Takes the last patch back, and makes the checkout's `changes`. What was accepted comes back among those. */
  catchUp(changes: readonly Change[], blobs: BlobSource): Promise<void> {
    return this.#inTurn(async () => {
      await this.#git(UNDO, [this.#base, this.#patched]);
      for (const [path, entry] of changes) {
        if (!entry) this.#base = await this.#tree(LAY, [path, 'none']);
        else
          for await (const { content } of blobs.readBlobs([entry.blob]))
            this.#base = await this.#tree(LAY, [path, entry.mode], content);
      }
      this.#patched = this.#base;
    });
  }

  async #tree(script: string, args: string[], stdin?: Uint8Array): Promise<string> {
    return (await this.#git(script, args, stdin)).toString().trim();
  }

  #git(script: string, args: string[], stdin?: Uint8Array): Promise<Buffer> {
    return guardScript(this.place, script, [`${this.place.sandbox.scratch}/.pawl-live`, ...args], stdin);
  }
}
