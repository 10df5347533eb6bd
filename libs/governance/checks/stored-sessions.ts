import { type Check, checkDigest, checksOfTask, isRecorded } from '#core/checks/check';
import { type Conduct, conductOf } from '#core/checks/conduct/conduct';
import type { CheckResult, Score } from '#core/checks/result';
import { scoreRecorded } from '#core/checks/score';
import { WORKTREE } from '#core/paths';
import type { Checkout } from '#core/projects/project';
import type { TraceEvent } from '#core/sessions/trace';
import { checkCriteria } from '#core/tasks/task';
import type { Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { ScoredSession } from '#store/tables/sessions/checks';

/** The repository's root, which may lie above the folder of pawl.yaml. */
export function repositoryRoot(checkout: Checkout | null): string | undefined {
  return checkout?.privatePaths.find((path) => checkout.path.startsWith(`${path}/`)) ?? checkout?.path;
}

export async function storedConduct(
  tables: Tables,
  project: Project,
  { id, kind }: Pick<ScoredSession, 'id' | 'kind'>,
  events: readonly TraceEvent[],
): Promise<{ conduct: Conduct; diff?: string }> {
  if (kind === 'imported') {
    const root = (await tables.sessions.get(id)).origin?.root ?? repositoryRoot(project.checkout);
    return { conduct: conductOf(events, { derivesDiff: true, root }) };
  }
  const [changes] = await tables.checks.changes([id]);
  const diff = changes?.patch ? await tables.blobs.readText(changes.patch) : (changes?.diff ?? undefined);
  const conduct = conductOf(events, {
    diff,
    diffTruncated: changes?.isPartial,
    root: changes?.workdir ?? WORKTREE,
  });
  // A trace that was too long to store whole has a gap before its last event.
  const isCut = (changes?.lastIndex ?? -1) >= (changes?.eventCount ?? 0);
  return { conduct: isCut ? { ...conduct, steps: undefined } : conduct, diff };
}

/** By session id: its own results, and then what the judge said of it later. */
export async function resultsOf(
  tables: Tables,
  project: Project,
  sessions: readonly ScoredSession[],
): Promise<Map<string, CheckResult[]>> {
  const results = new Map(sessions.map(({ id, results: own }) => [id, [...own]]));
  for (const later of await tables.checks.judgments(project.id, [...results.keys()]))
    results.get(later.subjectId)?.push(...later.results);
  return results;
}

/** Scores one stored session, in the order of `checks`. Its trace is read only if a stored result does not answer. */
export async function scoreStored(
  tables: Tables,
  project: Project,
  session: ScoredSession,
  stored: readonly CheckResult[],
  checks: readonly { check: Check; digest: string }[],
): Promise<Score[]> {
  let conduct: Conduct | undefined;
  const scores: Score[] = [];
  for (const { check, digest } of checks) {
    const same = stored.filter((result) => result.digest === digest);
    const known = same.find(({ result }) => result !== 'unknown') ?? same[0];
    if (known) scores.push(known);
    else {
      const needsTrace = isRecorded(check) || check.when;
      if (needsTrace)
        conduct ??= (await storedConduct(tables, project, session, await tables.checks.outline(session.id)))
          .conduct;
      scores.push(scoreRecorded(check, conduct ?? conductOf([])));
    }
  }
  return scores;
}

export function withDigests(checks: readonly Check[]): { check: Check; digest: string }[] {
  return checks.map((check) => ({ check, digest: checkDigest(check) }));
}

/** The suite's checks in force and, for a trial, its task's own checks and those of its criteria that are checks. */
export async function checksFor(
  tables: Tables,
  project: Project,
  { taskDigest }: ScoredSession,
): Promise<Check[]> {
  const task = taskDigest ? await tables.suites.task(taskDigest) : undefined;
  return [
    ...checksOfTask(project.conditions.checks, task?.spec.checks),
    ...(task ? checkCriteria(task) : []),
  ];
}
