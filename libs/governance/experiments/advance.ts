import { LRUCache } from 'lru-cache';
import { Gate } from '#core/gate/gate';
import type { Experiment } from '#store/rows';
import type { PairOfTrials } from '#store/tables/pairs';
import type { TaskVersion } from '#store/tables/suites';
import { isOpen, type QueuedTrial } from '#store/tables/trials';
import type { Change } from '../change.js';
import { finishExperiment } from './ending.js';
import { byId, schedulePair } from './pairing.js';

/** How many pairs per worker slot may wait behind a slow one. What is ahead at the verdict was paid for in vain. */
const PAIRS_AHEAD_PER_SLOT = 2;
const KEPT_GATES = 100;

interface Replay {
  gate: Gate;
  taskNamed: (id: string) => TaskVersion;
}

/** Only spares replaying every pair at every step. The rows are the truth, and a gate is kept only once they commit. */
const replays = new LRUCache<string, Replay>({ max: KEPT_GATES });

export interface Advance {
  /** Queued by this step. */
  queued: QueuedTrial[];
  /** Queued before, and not yet claimed. */
  waiting: QueuedTrial[];
}

/** Counts the pairs that are ready, then either ends the experiment or keeps its workers busy. Safe to repeat. */
export async function advanceExperiment(change: Change, running: Experiment): Promise<Advance> {
  const { tables } = change;
  let experiment = running;
  const replay = await takeReplay(change, experiment);
  const { gate } = replay;
  const [behind, counted] = [gate.pairs, experiment.reading.pairs];
  const pairs = await tables.pairs.from(experiment.id, behind);
  // In scheduled order only: which pair finishes first depends on how it went.
  for (const { baseline, candidate } of pairs) {
    if (gate.verdict !== null || isOpen(baseline) || isOpen(candidate)) break;
    gate.add({ baseline: baseline.measures, candidate: candidate.measures });
  }
  if (gate.pairs > counted) {
    experiment = await tables.experiments.update(experiment.id, { reading: gate.read() });
    await change.notify('experiment', experiment.id);
  }
  if (gate.verdict !== null) {
    await finishExperiment(change, experiment);
    return { queued: [], waiting: [] };
  }
  change.afterCommit(() => replays.set(experiment.id, replay));
  if (isPaused(change, experiment)) return { queued: [], waiting: [] };
  return queueTrials(
    change,
    experiment,
    await scheduleAhead(change, experiment, replay, pairs.slice(gate.pairs - behind)),
  );
}

export function isPaused({ project }: Pick<Change, 'project'>, experiment: Experiment): boolean {
  return project.frozenReason !== null && experiment.autonomous;
}

async function scheduleAhead(
  { tables }: Change,
  experiment: Experiment,
  { gate, taskNamed }: Replay,
  ahead: PairOfTrials[],
): Promise<PairOfTrials[]> {
  const { concurrency } = experiment;
  const limit = Math.min(concurrency * PAIRS_AHEAD_PER_SLOT, gate.maxPairs - gate.pairs);
  let { sharedTrials } = experiment;
  while (ahead.length < limit && ahead.flatMap(armsOf).filter(isOpen).length < concurrency) {
    const index = gate.pairs + ahead.length;
    const pair = await schedulePair(tables, experiment, index, taskNamed(gate.draw(index)));
    sharedTrials += Number(pair.isShared);
    ahead.push(pair);
  }
  if (sharedTrials > experiment.sharedTrials)
    await tables.experiments.update(experiment.id, { sharedTrials });
  return ahead;
}

async function queueTrials(
  { tables }: Change,
  experiment: Experiment,
  ahead: PairOfTrials[],
): Promise<Advance> {
  const open = ahead.flatMap(armsOf).filter(isOpen);
  const pending = open
    .filter(({ status }) => status === 'pending')
    .toSorted((a, b) => a.sequence - b.sequence);
  const busy = open.length - pending.length;
  const due = pending.slice(0, Math.max(0, experiment.concurrency - busy)).map(({ id }) => id);
  const queued = pending.slice(0, due.length && (await tables.trials.queueFirstOf(due, busy)));
  return { queued, waiting: open.filter(({ status }) => status === 'queued') };
}

function armsOf({ baseline, candidate }: PairOfTrials): PairOfTrials['baseline'][] {
  return [baseline, candidate];
}

async function takeReplay({ tables }: Change, experiment: Experiment): Promise<Replay> {
  const kept = replays.get(experiment.id);
  replays.delete(experiment.id);
  return (
    kept ?? {
      gate: new Gate(experiment.design),
      taskNamed: byId(await tables.suites.tasks(experiment.conditions.suiteDigest)),
    }
  );
}
