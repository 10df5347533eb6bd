import { existsSync, realpathSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { stringify } from 'yaml';
import type { z } from 'zod';
import { InvalidInputError } from '#core/errors';
import { type FileEntry, relativePathSchema } from '#core/tasks/file-tree';
import type { Split, taskSpecSchema } from '#core/tasks/task';
import { type GitFile, type GitRepository, modeOf } from '../git/repository.js';
import { LocalBlobs } from '../local-blobs.js';

/** Why a commit, a row or a foreign task did not become a task. */
export const REASONS = {
  exists: 'is in the suite already',
  dropped: 'was dropped in a review',
  no_tests: 'changes no test',
  no_source: 'changes no source file',
  too_large: 'is too large a change for one task',
  no_prompt: 'has a message that describes no work, or gives the change away',
  states_fix: 'has a prompt that states the fix',
  says_too_little: 'has a prompt that leaves out what the tests need',
  repeated: 'repeats a later commit',
  no_test_command: 'has no test command that Pawl knows',
  needs_image: 'needs more than one container and its files',
  needs_submodule: 'needs a submodule, whose files the commit does not hold',
  needs_lfs: 'needs a file in Git LFS, which the commit does not hold',
  unknown_commit: 'starts from a commit that the clone lacks',
  unsupported: 'needs what a task cannot express',
  invalid: "can't be read",
  setup_fails: 'has dependencies that did not install',
  passes_at_start: 'passes before the change',
  solution_fails: 'fails with its own solution',
  flaky: 'passes on one run and fails on another',
  no_solution: 'has no solution, so nothing shows that it can be passed here',
} as const;
export type Reason = keyof typeof REASONS;

export class LeftOut extends Error {
  constructor(
    readonly reason: Reason,
    detail = '',
  ) {
    super(detail);
  }
}

export interface DraftFile {
  path: string;
  mode: FileEntry['mode'];
  content: Uint8Array;
}

type Part = 'workspace' | 'uncommitted' | 'hidden' | 'solution' | 'recorded' | 'environment';

/** A task folder that is not yet written. */
export interface TaskDraft {
  /** Where it came from, as a comment at the top of task.yaml. */
  credit: string;
  spec: Omit<z.input<typeof taskSpecSchema>, 'split'> & { commit?: string; split?: Split };
  parts: Partial<Record<Part, Iterable<DraftFile> | AsyncIterable<DraftFile>>>;
  /** What to try where the task's image can't be had. */
  withoutImage?: TaskDraft;
  /** Writes the prompt at a cost, and so only once the task has proved sound. */
  finalPrompt?: (drafted: string) => Promise<{ prompt: string; doubts: string[] }>;
  /** What a reviewer should look at, as comments below the credit. */
  doubts?: string[];
  /** Tried in turn if the setup or the solution fails. */
  fallbacks?: TaskDraft['spec'][];
  /** Adds a likely cause to such a failure. */
  explain?: (failure: LeftOut) => LeftOut;
  /** The titles of the tests that came with the solution. With them, its one criterion lists those that turn and stay green. */
  changedTests?: string[];
  /** A judge or checks grade it, and it has no solution. Only its setup is tried. */
  isOpenEnded?: boolean;
}

export interface Candidate {
  id: string;
  /** The ids of the candidates that it is made of. It is not written beside one of them. */
  parts?: string[];
  /** Throws LeftOut. */
  draft(): Promise<TaskDraft>;
}

/** Options that replace what Pawl would work out. */
export interface Overrides {
  testCommand?: string;
  setup?: string;
  protect?: string[];
}

/** A name that is safe as a folder's, and that the suite does not skip. */
export function taskId(name: string): string {
  return name
    .normalize()
    .replace(/[^\p{L}\p{N}_.-]+/gu, '-')
    .replace(/^[._-]+/, '')
    .slice(0, 100);
}

export function textFile(name: string, text: string): DraftFile {
  return { path: name, mode: 'file', content: Buffer.from(text) };
}

export function below(folder: string, files: readonly DraftFile[]): DraftFile[] {
  return files.map((file) => ({ ...file, path: path.join(folder, file.path) }));
}

/** The path of a part of a foreign task. A link there could put any file of the operator's in a prompt. */
export function partOf(folder: string, name: string): string {
  const file = path.join(folder, name);
  if (existsSync(file) && !realpathSync(file).startsWith(realpathSync(folder) + path.sep))
    throw new InvalidInputError(`${name} is a link that leads out of the task; put a copy in its place.`);
  return file;
}

/** A symlink is taken as a link, so a foreign task can't bring in a file from outside its folder. */
export async function filesIn(folder: string): Promise<DraftFile[]> {
  const blobs = new LocalBlobs();
  const digest = await blobs.addFolder(folder);
  const files = [];
  for (const { blob, ...entry } of digest ? await blobs.readTree(digest) : []) {
    for await (const { content } of blobs.readBlobs([blob])) files.push({ ...entry, content });
  }
  return files;
}

export async function* gitFiles(
  repository: GitRepository,
  files: readonly GitFile[],
): AsyncGenerator<DraftFile> {
  for await (const [file, content] of repository.contents(files))
    yield { path: file.path, mode: modeOf(file), content };
}

export function writeTaskFile(folder: string, { credit, doubts = [], spec }: TaskDraft): Promise<void> {
  const { prompt, commit, ...rest } = spec;
  const text = stringify({ prompt, commit, ...rest }, { lineWidth: 0 });
  const comments = [credit, ...doubts.map((doubt) => `Doubt: ${doubt}`)].map(
    (line) => `# ${line.replace(/[\s\p{Cc}]+/gu, ' ')}\n`,
  );
  return writeFile(path.join(folder, 'task.yaml'), comments.join('') + text);
}

export async function writeDraft(folder: string, draft: TaskDraft): Promise<void> {
  await mkdir(folder);
  await writeTaskFile(folder, draft);
  for (const [part, files] of Object.entries(draft.parts)) {
    const links: [Uint8Array, string][] = [];
    for await (const { path: name, mode, content } of files) {
      if (!relativePathSchema.safeParse(name).success)
        throw new InvalidInputError(`The path ${JSON.stringify(name)} leads out of the task.`);
      const file = path.join(folder, part, name);
      await mkdir(path.dirname(file), { recursive: true });
      if (mode === 'symlink') links.push([content, file]);
      else await writeFile(file, content, { mode: mode === 'executable' ? 0o755 : 0o644 });
    }
    // Symlinks are created last, so that no file is written through one.
    for (const [target, file] of links) {
      await symlink(Buffer.from(target), file).catch(() => {
        throw new InvalidInputError(`${path.relative(folder, file)} is both a link and a file or folder.`);
      });
    }
  }
}

/** A format that keeps each task in a folder of its own. */
export interface TaskFormat {
  /** As in "holds no Harbor task". */
  name: string;
  /** The file that marks a folder as such a task. */
  marker: string;
  /** Files that mark it together, where that one is missing. */
  otherMarkers?: string[];
  idOf(folder: string): string;
  read(folder: string, overrides: Overrides): Promise<TaskDraft>;
}
