import { MAX_LISTED_TESTS } from '#core/tasks/task';
import type { CriterionResult } from '#core/trials/trial';
import { namesOneTest } from './required-tests.js';

export interface TestLists {
  failToPass: string[];
  passToPass?: string[];
}

const passedIn = ({ passedTests = [] }: CriterionResult): string[] => passedTests.filter(namesOneTest);

/** Whether a run failed, but in at most this share of its tests. */
export function passedAllBut(share: number, run: CriterionResult): boolean {
  const [passed, failed] = [passedIn(run).length, run.failedTests?.length ?? 0];
  return Boolean(run.exitCode) && passed > 0 && failed <= share * (passed + failed);
}

/**
 * From runs of one criterion without and with the solution. A test whose result wavers is in neither list, nor is one
 * that always fails. Undefined if no named test turns green, or if the solution breaks one.
 */
export function testListsOf(
  starts: readonly CriterionResult[],
  solutions: readonly CriterionResult[],
): TestLists | undefined {
  if ([...starts, ...solutions].some(({ passedTests = [] }) => passedTests.length >= MAX_LISTED_TESTS))
    return undefined;
  const broken = solutions.flatMap(({ failedTests = [] }) => failedTests);
  if (!starts.every(({ failedTests = [] }) => broken.every((name) => failedTests.includes(name))))
    return undefined;
  const namesIn = (run: CriterionResult): Set<string> => new Set(passedIn(run));
  const [before, after] = [starts.map(namesIn), solutions.map(namesIn)];
  const green = [...(after[0] ?? [])].filter((name) => after.every((names) => names.has(name)));
  const failToPass = green.filter((name) => before.every((names) => !names.has(name)));
  const passToPass = green.filter((name) => before.every((names) => names.has(name)));
  return failToPass.length > 0 ? { failToPass, ...(passToPass.length > 0 && { passToPass }) } : undefined;
}

/** Whether a test that the solution's author left alone went from failing to passing. It may have done so by chance. */
export function turnsUntouchedTest(
  { failToPass }: TestLists,
  starts: readonly CriterionResult[],
  changedTitles: readonly string[],
): boolean {
  // Runners join and escape the words of a title in many ways.
  const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const titles = changedTitles.map(lettersOf).filter(Boolean);
  // A case such as `test[3]` comes from a list that may stand anywhere.
  const touched = failToPass.filter(
    (name) => name.endsWith(']') || titles.some((title) => lettersOf(name).includes(title)),
  );
  const failed = new Set(starts.flatMap(({ failedTests = [] }) => failedTests));
  // A group of tests fails with any of its members.
  return failToPass.some((name) => failed.has(name) && !touched.some((member) => member.startsWith(name)));
}
