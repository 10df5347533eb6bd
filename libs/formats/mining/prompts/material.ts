import { formatCount } from '#core/format';
import { LeftOut } from '../../task-imports/draft.js';
import type { CommitChange } from '../commit-change.js';
import { isNotes } from '../paths.js';
import { changedLines, type Lines } from './message.js';
import { type Needs, needsOf, surfacesOf } from './needs.js';
import { notesIn } from './notes.js';

/** A count of lines lets a minified bundle through. */
const MAX_DIFF_CHARS = { source: 250_000, tests: 2_000_000 };

/** All that a prompt is made from. */
export interface Material {
  message: string;
  sourceDiff: string;
  testDiff: string;
  source: Lines;
  /** The whole text of the changed source files, after the change. */
  code: string;
  tests: Lines;
  testFiles: string[];
  newTestFiles: string[];
  /** What the change adds to the changelog and the manual. */
  notes: string;
  needs: Needs;
}

async function diffOf(
  { repository, before, after }: CommitChange,
  paths: string[],
  maxChars: number,
): Promise<string> {
  if (paths.length === 0) return '';
  const range = [before.revision, after.revision];
  const diff = await repository.read('diff-tree', '-r', '-p', '--no-renames', ...range, '--', ...paths);
  if (diff.length > maxChars)
    throw new LeftOut('too_large', `a diff of ${formatCount(diff.length, 'character')}`);
  return diff;
}

export async function materialOf(
  change: CommitChange,
  sources: string[],
  message: string,
): Promise<Material> {
  const { before, after, mixed } = change;
  const sourceDiff = await diffOf(change, sources, MAX_DIFF_CHARS.source);
  const inlineTests = new Set(mixed.flatMap((file) => file.tests.split('\n')));
  const isInlineTest = (line: string): boolean => /\w/.test(line) && inlineTests.has(line.slice(1));
  const lines = sourceDiff.split('\n');
  const ownDiff = lines.filter((line) => !isInlineTest(line)).join('\n');
  const testDiff = [
    await diffOf(change, change.tests, MAX_DIFF_CHARS.tests),
    ...lines.filter(isInlineTest),
  ].join('\n');
  const [changed, tests] = [changedLines(ownDiff), changedLines(testDiff)];
  const surfaces = await surfacesOf(change, sources);
  const docLines = new Set(
    surfaces.now.flatMap(({ declarations }) =>
      declarations.flatMap(({ doc }) => doc.split('\n').map((line) => line.trim())),
    ),
  );
  // A docstring is no code.
  const source = {
    ...changed,
    added: changed.added.filter((line) => !docLines.has(line.replaceAll('"""', '').trim())),
  };
  const notes = await Promise.all(
    change.others
      .filter(isNotes)
      .map(async (file) => notesIn(await after.text(file), await before.text(file))),
  );
  return {
    message,
    sourceDiff: ownDiff,
    testDiff,
    source,
    code: (await Promise.all(sources.map((file) => after.text(file)))).join('\n'),
    tests,
    testFiles: change.tests,
    newTestFiles: change.tests.filter((file) => !before.paths.has(file)),
    notes: notes.flat().join('\n\n'),
    needs: await needsOf(change, surfaces, source, tests),
  };
}
