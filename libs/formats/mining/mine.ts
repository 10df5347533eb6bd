import path from 'node:path';
import { formatCount } from '#core/format';
import { isTest } from '#core/test-paths';
import type { GitRepository } from '../git/repository.js';
import { type Candidate, LeftOut, type Overrides, type TaskDraft } from '../task-imports/draft.js';
import { type CommitChange, readChange, taskOfChange } from './commit-change.js';
import { type Commit, history } from './history.js';
import { isSource } from './paths.js';
import { changedTitles } from './prompts/cases.js';
import { type Flag, flagsOfTests } from './prompts/flags.js';
import { type Material, materialOf } from './prompts/material.js';
import { type Prompt, promptAround, promptByRules } from './prompts/prompt.js';

const MAX_SOURCE_FILES = 10;
const MAX_SOURCE_LINES = 400;
const MAX_FILES = 200;
const MAX_LINES = 20_000;
/** Holds the place of a prompt that a model is yet to write. */
const PENDING = '(to be written)';

/** A model, which describes a commit as work to be done, and then judges that text afresh. */
export interface PromptWriter {
  write(commit: { message: string; source: string; tests: string }): Promise<string>;
  judge(task: { prompt: string; source: string; tests: string }): Promise<Flag[]>;
}

export interface MiningOptions extends Overrides {
  repository: GitRepository;
  head: string;
  maxCommits: number;
  /** The suite's folder. Changes in it are ignored, since they edit tasks and not the project. */
  suiteDir: string;
  writer?: PromptWriter;
  /** Writes a task whose prompt may be unfair too, with the doubt as a comment. */
  keepFlagged?: boolean;
}

const idOf = (commit: string): string => `commit-${commit.slice(0, 10)}`;

/** One candidate for each commit or pull request. Its id never changes, so neither does its split. */
export async function* mine(options: MiningOptions): AsyncGenerator<Candidate> {
  const { repository, head, maxCommits, suiteDir } = options;
  const suite = `${path.relative(repository.root, suiteDir)}/`;
  const ownFiles = ({ files }: Commit): Commit['files'] =>
    files.filter((file) => !file.path.startsWith(suite));
  const seen = new Set<string>();
  for await (const commit of history(repository, head, maxCommits, (merge) => !excessOf(ownFiles(merge)))) {
    const files = ownFiles(commit);
    const code = files.map((file) => file.path).filter((name) => isTest(name) || isSource(name));
    const likeness = JSON.stringify([commit.message.split('\n', 1), code]);
    const isRepeat = seen.has(likeness);
    seen.add(likeness);
    yield {
      id: idOf(commit.id),
      parts: commit.members.map(idOf),
      draft: () => draftOf({ ...commit, files }, isRepeat, options),
    };
  }
}

/** The size of a change that is too large for one task. */
function excessOf(all: Commit['files']): string | undefined {
  const excess = (files: Commit['files'], maxFiles: number, maxLines: number): string | undefined => {
    const lines = files.reduce((sum, file) => sum + file.lines, 0);
    if (files.length <= maxFiles && lines <= maxLines) return undefined;
    return `${formatCount(lines, 'line')} in ${formatCount(files.length, 'file')}`;
  };
  const sources = all.filter((file) => isSource(file.path));
  return excess(sources, MAX_SOURCE_FILES, MAX_SOURCE_LINES) ?? excess(all, MAX_FILES, MAX_LINES);
}

async function draftOf(commit: Commit, isRepeat: boolean, options: MiningOptions): Promise<TaskDraft> {
  const { repository, writer, keepFlagged } = options;
  const { id, parent, message, files } = commit;
  const names = files.map((file) => file.path);
  const [tests, sources] = [names.filter(isTest), names.filter(isSource)];
  if (tests.length === 0 && !sources.some((name) => name.endsWith('.rs'))) throw new LeftOut('no_tests');
  if (sources.length === 0) throw new LeftOut('no_source');
  // A cherry-picked commit would be one task counted twice, perhaps in two splits.
  if (isRepeat) throw new LeftOut('repeated');
  const excess = excessOf(files);
  if (excess) throw new LeftOut('too_large', excess);

  const others = names.filter((name) => !isTest(name));
  const change = await readChange(repository, { before: parent, after: id }, { tests, others });
  if (tests.length + change.mixed.length === 0) throw new LeftOut('no_tests');
  const material = await materialOf(change, sources, message);
  if (changesOnlyComments(material)) throw new LeftOut('no_source', 'It changes only comments.');
  const accept = (prompt: Prompt | undefined): Pick<TaskDraft, 'doubts'> & { text: string } => {
    if (!prompt) throw new LeftOut('no_prompt', message.split('\n', 1)[0]);
    const doubts = prompt.flags.map(({ detail }) => detail);
    if (prompt.flags[0] && !keepFlagged) throw new LeftOut(prompt.flags[0].kind, doubts.join(' '));
    return { text: prompt.text, doubts };
  };
  // A model is paid only once the task has proved sound.
  const { text, doubts } = accept(
    writer ? { text: PENDING, flags: flagsOfTests(material) } : promptByRules(material),
  );
  const task = await taskOfChange(change, text, options);
  const from = (spec: TaskDraft['spec']): TaskDraft['spec'] => ({ ...spec, commit: parent });
  return {
    ...task,
    credit: `Mined from ${commit.members.length > 0 ? 'the pull request merged as' : 'commit'} ${id}.`,
    doubts,
    spec: from(task.spec),
    fallbacks: task.fallbacks?.map(from),
    changedTests: await changedTestsOf(change),
    finalPrompt:
      writer &&
      (async (prompt) => {
        const written = accept(await promptByModel(material, writer));
        return {
          prompt: prompt.replace(PENDING, () => written.text),
          doubts: [...(doubts ?? []), ...(written.doubts ?? [])],
        };
      }),
  };
}

/** A diff with no hunk, as of a binary file, may still change what the program does. */
function changesOnlyComments({ sourceDiff, source }: Material): boolean {
  return /^@@/m.test(sourceDiff) && ![...source.added, ...source.removed].some((line) => line.trim());
}

async function changedTestsOf({ before, after, tests, mixed }: CommitChange): Promise<string[]> {
  const titles = [];
  for (const file of [...tests, ...mixed.map((one) => one.path)])
    titles.push(...changedTitles(file, await before.text(file), await after.text(file)));
  return titles;
}

async function promptByModel(material: Material, writer: PromptWriter): Promise<Prompt | undefined> {
  const diffs = { source: material.sourceDiff, tests: material.testDiff };
  const text = promptAround(await writer.write({ message: material.message, ...diffs }), material);
  return text ? { text, flags: await writer.judge({ prompt: text, ...diffs }) } : undefined;
}
