import type { CommitChange } from '../commit-change.js';
import { isNotes } from '../paths.js';
import { changedLines, type Lines } from './message.js';
import { type Needs, needsOf, surfacesOf } from './needs.js';
import { notesIn } from './notes.js';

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

export async function materialOf(
  change: CommitChange,
  sources: string[],
  message: string,
): Promise<Material> {
  const { repository, before, after, mixed } = change;
  const diffOf = async (paths: string[]): Promise<string> =>
    paths.length > 0
      ? repository.read(
          'diff-tree',
          '-r',
          '-p',
          '--no-renames',
          before.revision,
          after.revision,
          '--',
          ...paths,
        )
      : '';
  const sourceDiff = await diffOf(sources);
  const inlineTests = new Set(mixed.flatMap((file) => file.tests.split('\n')));
  const isInlineTest = (line: string): boolean => /\w/.test(line) && inlineTests.has(line.slice(1));
  const lines = sourceDiff.split('\n');
  const ownDiff = lines.filter((line) => !isInlineTest(line)).join('\n');
  const testDiff = [await diffOf(change.tests), ...lines.filter(isInlineTest)].join('\n');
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
