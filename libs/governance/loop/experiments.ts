import { agentDigest } from '#core/projects/conditions';
import { digestOf } from '#core/digest';
import { isScore } from '#core/format';
import type { GateDesign } from '#core/gate/design';
import { monitorDesign } from '#core/gate/monitor';
import { isCutOff } from '#core/gate/summary';
import type { Experiment, Modification, Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { ProjectTransaction } from '../transaction.js';
import { beginExperiment } from '../experiments/begin.js';
import { armOf, designOf, generationNames, type Question, questionOf } from '../experiments/question.js';
import { tasksOfSplit } from '../experiments/tasks.js';
import { checkpoint, liveHarness } from '../live-harness.js';

// The experiments that move no modification: the screen before the gate, and the checks after it.

/** Starts the experiment unless it exists. A finished one is returned, and a stopped one is continued. */
async function beginOnce(
  tx: ProjectTransaction,
  question: Question,
  design: GateDesign,
  concurrency: number,
): Promise<Experiment> {
  const earlier = await tx.tables.experiments.latestWithKey(tx.project.id, question.evidenceKey);
  const isStopped =
    earlier?.status === 'cancelled' || earlier?.status === 'failed' || Boolean(earlier?.voidReason);
  const canGoOn =
    earlier?.reading.verdict === 'inconclusive' &&
    (earlier.reading.health.missingPairs > 0 || design.policy.maxTrials > earlier.design.policy.maxTrials);
  return earlier && !isStopped && !canGoOn
    ? earlier
    : beginExperiment(tx, question, { design, concurrency }, earlier);
}

/** A few trials on the train split. Null where there is none, or the policy asks for no screen. */
export async function screen(
  tx: ProjectTransaction,
  modification: Modification,
  concurrency: number,
): Promise<Experiment | null> {
  const { tables, project } = tx;
  const { gate, loop } = project.conditions.policy;
  if (loop.screenTrials < 2 || (await tasksOfSplit(tables, project, 'train')).length === 0) return null;
  const asked = await questionOf(tables, project, modification, 'train');
  // Each metric and goal gets a screen of its own.
  const question = { ...asked, evidenceKey: digestOf([asked.evidenceKey, asked.metric, asked.goal]) };
  const design = { ...designOf(project, question), policy: { ...gate, maxTrials: loop.screenTrials } };
  return beginOnce(tx, question, design, concurrency);
}

/**
 * Whether the candidate looks worse in its screen. A screen is too small to prove anything; it only saves
 * holdout trials.
 */
export function failsScreen({ reading, design }: Experiment): boolean {
  const { delta = 0, baseline = 0 } = reading.metrics[design.primary] ?? {};
  // One unlucky pair must not cost a good change its chance.
  const looksWorse = isScore(design.primary)
    ? Math.round(delta * (reading.restsOn?.pairs ?? reading.pairs)) <= -2
    : delta > design.policy.minSaving * baseline;
  return (looksWorse && !isCutOff(reading)) || reading.verdict === 'regressed';
}

/** The live generation against its parent, on the probe split. Null unless an activation made it. */
export async function monitor(tx: ProjectTransaction, concurrency: number): Promise<Experiment | null> {
  const { tables, project } = tx;
  const live = await liveHarness(tables, project);
  const tasks = await tasksOfSplit(tables, project, 'probe');
  if (live.generation.cause !== 'apply' || tasks.length === 0) return null;
  const question: Question = {
    purpose: 'monitor',
    description: live.modifications.at(-1)?.description ?? '',
    modificationId: live.generation.modificationIds.at(-1) ?? null,
    baseline: armOf(project, (await checkpoint(tables, project, project.generation - 1)).harness),
    candidate: armOf(project, live.harness),
    harnessNames: generationNames(project.generation - 1, project.generation),
    metric: 'objective_success',
    goal: 'no_harm',
    tasks,
    // Once for each generation. A later change of suite or agent is no reason to doubt an old activation.
    evidenceKey: digestOf(['monitor', project.generation]),
  };
  const earlier = await tables.experiments.latestWithKey(project.id, question.evidenceKey);
  const { loop } = project.conditions.policy;
  const design = monitorDesign({
    ...designOf(project, question),
    drop: loop.monitorDrop,
    maxTrials: loop.monitorTrials,
  });
  if (
    earlier &&
    (earlier.design.seed !== design.seed ||
      agentDigest(earlier.conditions) !== agentDigest(project.conditions))
  ) {
    const isOver = !earlier.voidReason && (earlier.status === 'finished' || earlier.status === 'running');
    return isOver ? earlier : beginExperiment(tx, question, { design, concurrency }, null);
  }
  return beginOnce(tx, question, design, concurrency);
}

/** Whether the live harness beats an earlier generation's, on the holdout. Null if they are the same. */
export async function windowQuestion(
  tables: Tables,
  project: Project,
  from: number,
): Promise<Question | null> {
  const baseline = (await checkpoint(tables, project, from)).harness;
  const candidate = (await liveHarness(tables, project)).harness;
  const tasks = await tasksOfSplit(tables, project, 'holdout');
  if (baseline.digest === candidate.digest || tasks.length === 0) return null;
  const evidenceKey = digestOf([
    'window',
    baseline.digest,
    candidate.digest,
    tasks.map(({ digest }) => digest),
    agentDigest(project.conditions),
  ]);
  return {
    purpose: 'window',
    description: "The window's changes together",
    modificationId: null,
    baseline: armOf(project, baseline),
    candidate: armOf(project, candidate),
    harnessNames: generationNames(from, project.generation),
    metric: 'objective_success',
    goal: 'gain',
    tasks,
    evidenceKey,
  };
}

export function beginWindowExperiment(
  tx: ProjectTransaction,
  question: Question,
  concurrency: number,
): Promise<Experiment> {
  return beginOnce(tx, question, designOf(tx.project, question), concurrency);
}
