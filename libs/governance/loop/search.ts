import type { Harness } from '#core/harness/harness';
import type { LoopProgress } from '#core/projects/loop';
import { proposerOf } from '#core/proposer/model';
import type { Tally } from '#core/tasks/task-check';
import type { Batch, LoopRun, Modification } from '#store/rows';
import type { TaskVersion } from '#store/tables/suites';
import { liveHarness } from '../live-harness.js';
import { harnessWith } from '../modifications/candidate.js';
import { awaitsApproval } from '../modifications/evidence.js';
import { noteScreening } from '../proposer/predictions.js';
import { replayResults, replaysAmong, searchPolicyOf, sessionTasks } from '../proposer/replays.js';
import { isEntrant } from '../proposer/target.js';
import type { ProjectTransaction } from '../transaction.js';
import { startBatch } from '../trials/batch-service.js';

// The search for an edit on replays: try each, let the proposer learn from those that failed, and try again.

interface Replayed extends Tally {
  modification: Modification;
}

export type SearchStep =
  | { next: 'replay'; batch: Batch }
  | { next: 'propose' }
  /** From the best to the worst. */
  | { next: 'choose'; baseline: Tally; ranking: Replayed[] };

export function searchOf({ progress }: LoopRun): NonNullable<LoopProgress['search']> {
  return (progress.search ??= { round: 1, usd: 0, replayed: [] });
}

function shareOf({ passed, trials }: Tally): number {
  return passed / (trials || 1);
}

function hasBudget({ project }: ProjectTransaction, run: LoopRun): boolean {
  return searchOf(run).usd < searchPolicyOf(project).maxUsd;
}

/** Starts the runs that these replays lack under a harness. A void one is not made up for, so each is started once a run. */
async function replayOnce(
  tx: ProjectTransaction,
  run: LoopRun,
  replays: readonly TaskVersion[],
  harness: Harness,
  modification?: Modification,
): Promise<Batch | undefined> {
  const { repeat } = searchPolicyOf(tx.project);
  const { replayed } = searchOf(run);
  const key = `${harness.digest} ${replays[0]?.digest}`;
  const { trials } = await replayResults(tx.tables, tx.project, harness, replays);
  if (trials >= repeat * replays.length || replayed.includes(key) || !hasBudget(tx, run)) return undefined;
  replayed.push(key);
  const tasks = replays.map(({ task }) => task.id);
  return startBatch(tx, {
    purpose: 'replay',
    modification: modification?.id,
    tasks,
    repeat,
    concurrency: run.concurrency,
  });
}

/** Replays each mistake under the live harness, so that one which is mended already gets no edit. */
export async function replayLiveHarness(tx: ProjectTransaction, run: LoopRun): Promise<Batch | undefined> {
  const { harness } = await liveHarness(tx.tables, tx.project);
  for (const tasks of (await sessionTasks(tx.tables, tx.project)).values()) {
    const batch = await replayOnce(tx, run, replaysAmong(tasks), harness);
    if (batch) return batch;
  }
  return undefined;
}

/** Undefined if no open edit can be tried on replays, as when they are all void. Such edits are screened on whole trials. */
export async function searchStep(tx: ProjectTransaction, run: LoopRun): Promise<SearchStep | undefined> {
  const { tables, project } = tx;
  const isDecided = ({ id }: Modification): boolean =>
    run.progress.decisions.some(({ modificationId }) => modificationId === id);
  const open = (await tables.modifications.open(project.id)).filter(
    (one) => isEntrant(one) && !awaitsApproval(one) && !isDecided(one),
  );
  const check = open[0]?.source?.check;
  const replays = check === undefined ? [] : replaysAmong((await sessionTasks(tables, project)).get(check));
  if (replays.length === 0) return undefined;
  const live = await liveHarness(tables, project);
  const first = await replayOnce(tx, run, replays, live.harness);
  if (first) return { next: 'replay', batch: first };
  const baseline = await replayResults(tables, project, live.harness, replays);
  if (baseline.trials === 0) return undefined;

  const ranking: Replayed[] = [];
  for (const modification of open.filter(({ source }) => source?.check === check)) {
    const harness = harnessWith(live.modifications, modification);
    const batch = await replayOnce(tx, run, replays, harness, modification);
    if (batch) return { next: 'replay', batch };
    const { trials, passed } = await replayResults(tables, project, harness, replays);
    ranking.push({ modification, trials, passed });
  }
  ranking.sort((a, b) => b.passed - a.passed);
  const isMended = ranking.some((entrant) => shareOf(entrant) === 1 && entrant.passed >= baseline.trials);
  const mayGoOn =
    searchOf(run).round < searchPolicyOf(project).rounds &&
    hasBudget(tx, run) &&
    proposerOf(project.conditions);
  return !isMended && mayGoOn ? { next: 'propose' } : { next: 'choose', baseline, ranking };
}

/** Records how each edit did. The best is the first that beats the live harness, if any does. */
export async function standings(
  tx: ProjectTransaction,
  { baseline, ranking }: Extract<SearchStep, { next: 'choose' }>,
): Promise<{ best?: Modification; losers: { modification: Modification; reason: string }[] }> {
  const before = shareOf(baseline);
  for (const entrant of ranking.filter(({ trials }) => trials > 0))
    await noteScreening(tx, entrant.modification, { on: 'replays', before, after: shareOf(entrant) });
  const best = ranking.find((entrant) => shareOf(entrant) > before);
  const rival = best
    ? `another edit ${best.passed} of ${best.trials}`
    : `the live harness ${baseline.passed} of ${baseline.trials}`;
  const losers = ranking
    .filter((entrant) => entrant !== best)
    .map(({ modification, passed, trials }) => ({
      modification,
      reason:
        trials > 0
          ? `It kept the check in ${passed} of ${trials} replays, and ${rival}.`
          : "Its replays were void, or the search's budget was spent.",
    }));
  return { best: best?.modification, losers };
}
