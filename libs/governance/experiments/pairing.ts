import { randomInt } from 'node:crypto';
import { agentDigest } from '#core/conditions';
import { HOUR_MS } from '#core/duration';
import type { Experiment } from '#store/rows';
import type { Tables } from '#store/store';
import type { Arm, PairOfTrials } from '#store/tables/pairs';
import type { TaskVersion } from '#store/tables/suites';
import type { NewTrial } from '#store/tables/trials';

function trialOf(
  experiment: Experiment,
  arm: 'baseline' | 'candidate',
  { digest, task }: TaskVersion,
): NewTrial {
  return {
    projectId: experiment.projectId,
    experimentId: experiment.id,
    mode: 'agent',
    taskId: task.id,
    taskDigest: digest,
    harnessDigest: arm === 'baseline' ? experiment.baselineDigest : experiment.candidateDigest,
    agentDigest: agentDigest(experiment.conditions),
  };
}

/** The baseline is another experiment's, where a fresh one is to be had. */
export async function schedulePair(
  tables: Tables,
  experiment: Experiment,
  index: number,
  task: TaskVersion,
): Promise<PairOfTrials & { isShared: boolean }> {
  const create = (arm: 'baseline' | 'candidate'): Promise<Arm> =>
    tables.trials.create(trialOf(experiment, arm, task));
  const freshSince = new Date(Date.now() - experiment.conditions.policy.baselineMaxAgeHours * HOUR_MS);
  // A check after the fact is worth something only on trials that no decision has rested on.
  const mayShare = experiment.purpose === 'validation' || experiment.purpose === 'screening';
  const shared = !mayShare
    ? null
    : await tables.pairs.nextSharedBaseline(experiment.id, trialOf(experiment, 'baseline', task), freshSince);
  // Trials run in the order of their creation. A coin picks it, so that no drift or warm cache favours one arm.
  const first = randomInt(2) === 0 ? await create('candidate') : null;
  const baseline = shared ?? (await create('baseline'));
  const candidate = first ?? (await create('candidate'));
  await tables.pairs.create([
    { experimentId: experiment.id, index, baselineId: baseline.id, candidateId: candidate.id },
  ]);
  return { index, baseline, candidate, isShared: shared !== null };
}

/** Takes over an earlier experiment's pairs. A trial that was lost, and so never scored, is tried anew. */
export async function inheritPairs(
  tables: Tables,
  experiment: Experiment,
  pairs: readonly PairOfTrials[],
  taskNamed: (id: string) => TaskVersion,
): Promise<void> {
  const idOf = async (pair: PairOfTrials, arm: 'baseline' | 'candidate'): Promise<string> => {
    const trial = pair[arm];
    if (trial.status === 'finished') return trial.id;
    return (await tables.trials.create(trialOf(experiment, arm, taskNamed(trial.taskId)))).id;
  };
  const rows = [];
  for (const pair of pairs) {
    const [baselineId, candidateId] = [await idOf(pair, 'baseline'), await idOf(pair, 'candidate')];
    rows.push({ experimentId: experiment.id, index: pair.index, baselineId, candidateId });
  }
  await tables.pairs.create(rows);
}

export function byId(tasks: readonly TaskVersion[]): (id: string) => TaskVersion {
  const versions = new Map(tasks.map((version) => [version.task.id, version]));
  return (id) => {
    const version = versions.get(id);
    if (!version) throw new Error(`The task ${id} is not in the experiment's suite`);
    return version;
  };
}
