import { GATE } from '#core/actor';
import { isSimulated } from '#core/agent-config';
import { changedSince } from '#core/conditions';
import { digestOf } from '#core/digest';
import { DAY_MS } from '#core/duration';
import { ConflictError, ForbiddenError } from '#core/errors';
import { alphaFor } from '#core/gate/alpha';
import { Gate, type GateDesign } from '#core/gate/gate';
import { preflight } from '#core/gate/preflight';
import type { Harness } from '#core/harness';
import { isStrict } from '#core/layers';
import { canMove } from '#core/lifecycle';
import { noSpend } from '#core/spend';
import type { Experiment, Modification } from '#store/rows';
import type { TaskVersion } from '#store/tables/suites';
import type { Change } from '../change.js';
import { liveHarness } from '../live-harness.js';
import { candidateHarness, evidenceKeyOf } from '../modifications/candidate.js';
import { refuseIfUnapproved } from '../modifications/evidence.js';
import { move } from '../modifications/move.js';
import { refuseIfFrozen } from '../project-service.js';
import { advanceExperiment } from './advance.js';
import { stopExperiment, stopExperimentOf } from './ending.js';
import { byId, inheritPairs } from './pairing.js';
import { historyOf, tasksOfSplit } from './tasks.js';

export interface Effort {
  concurrency: number;
  /** In place of the policy's. The test is valid at any size, so an operator may extend at will. */
  maxTrials?: number;
}

interface Question {
  modification: Modification;
  baseline: Harness;
  candidate: Harness;
  holdout: TaskVersion[];
  evidenceKey: string;
}

/**
 * The experiment that answers whether this modification helps, as things now stand. There are no second
 * chances: whatever was gathered on the same question is returned, or gone on from, and never started anew.
 */
export async function validate(
  change: Change,
  modification: Modification,
  effort: Effort,
): Promise<Experiment> {
  const { tables, project, actor } = change;
  if (modification.state === 'rejected' && modification.experimentId) {
    const judged = await tables.experiments.get(modification.experimentId);
    if (isRefusal(judged)) return judged;
  }
  if (!canMove(modification.state, 'reject')) {
    throw new ConflictError(
      `Can't validate a modification that is ${modification.state}; it must be proposed or validated.`,
    );
  }
  refuseIfUnapproved(modification);
  if (actor.role !== 'operator') {
    refuseIfFrozen(project);
    if (effort.maxTrials)
      throw new ForbiddenError("Only an operator may depart from the policy's maxTrials.");
  }

  const question = await questionOf(change, modification);
  const earlier = await tables.experiments.latestWithKey(project.id, question.evidenceKey);
  if (!earlier) return begin(change, question, null, effort);
  if (isRefusal(earlier) || isRewording(question, earlier))
    return deferTo(change, modification, earlier, effort);

  const isExtended =
    earlier.reading.verdict !== 'improved' &&
    earlier.reading.verdict !== 'tradeoff' &&
    (effort.maxTrials ?? 0) > earlier.design.policy.maxTrials;
  const isCurrent =
    !isExtended && modification.experimentId === earlier.id && changedSince(earlier, project).length === 0;
  if (isCurrent && earlier.status === 'running') {
    await change.notify('experiment', earlier.id, true);
    return tables.experiments.update(earlier.id, { concurrency: effort.concurrency });
  }
  if (isCurrent && earlier.status === 'finished' && !lacksLostTrials(earlier)) return earlier;
  if (earlier.status === 'running')
    await stopExperiment(change, earlier, 'cancelled', 'It goes on under new conditions.');
  return begin(change, question, earlier, effort);
}

function isRefusal({ reading }: Experiment): boolean {
  return reading.verdict === 'no_gain' || reading.verdict === 'regressed';
}

function lacksLostTrials({ reading }: Experiment): boolean {
  return reading.verdict === 'inconclusive' && reading.health.missingPairs > 0;
}

/** Other spacing, another title or another metric, once the first has been looked at. */
function isRewording({ candidate, modification }: Question, earlier: Experiment): boolean {
  const looked = earlier.status === 'running' || earlier.design.primary in earlier.reading.metrics;
  return (
    looked && (earlier.candidateDigest !== candidate.digest || earlier.design.primary !== modification.metric)
  );
}

/** The copy is rejected even where the verdict was good: only the wording that was tried may be applied on it. */
async function deferTo(
  change: Change,
  copy: Modification,
  earlier: Experiment,
  effort: Effort,
): Promise<Experiment> {
  const { tables } = change;
  await stopExperimentOf(change, copy, 'Its question was answered before.');
  const reason = `It asks what experiment ${earlier.id} asked, of modification ${earlier.modificationId}.`;
  await move(
    change,
    copy,
    'reject',
    { reason, detail: { experimentId: earlier.id, verdict: earlier.reading.verdict } },
    GATE,
  );
  if (isRefusal(earlier)) await tables.modifications.update(copy.id, { experimentId: earlier.id });
  const original = await tables.modifications.get(earlier.modificationId);
  return canMove(original.state, 'reject') ? validate(change, original, effort) : earlier;
}

async function questionOf({ tables, project }: Change, modification: Modification): Promise<Question> {
  const live = await liveHarness(tables, project);
  const candidate = candidateHarness(project, live, modification);
  const holdout = await tasksOfSplit(tables, project, 'holdout');
  if (holdout.length === 0) {
    throw new ConflictError(
      'The suite has no holdout task, so the gate has nothing to decide on. Add tasks, or set `split: holdout` in a task.yaml.',
    );
  }
  const evidenceKey = evidenceKeyOf(project, live.harness, candidate, holdout);
  return { modification, baseline: live.harness, candidate, holdout, evidenceKey };
}

async function begin(
  change: Change,
  question: Question,
  earlier: Experiment | null,
  effort: Effort,
): Promise<Experiment> {
  const { tables, project } = change;
  const { modification, baseline, candidate, holdout, evidenceKey } = question;
  const { conditions, generation } = project;
  const autonomousIndex = earlier ? earlier.autonomousIndex : await placeInWindow(change);
  // Never fewer than it has, or lowering the limit would be a way to forget pairs.
  const maxTrials = Math.max(
    effort.maxTrials ?? conditions.policy.gate.maxTrials,
    2 * (earlier?.reading.pairs ?? 0),
  );
  const design: GateDesign = {
    taskIds: holdout.map(({ task }) => task.id),
    // The same for every candidate against this baseline, so that they can share its trials.
    seed: digestOf([baseline.digest, holdout.map(({ digest }) => digest)]),
    primary: modification.metric,
    policy: { ...conditions.policy.gate, maxTrials },
    alpha: alphaFor(conditions.policy.gate, { strict: isStrict(modification.layer), autonomousIndex }),
  };
  await stopExperimentOf(change, modification, 'Its evidence went stale, and is being renewed.');
  await tables.generations.putHarness(candidate);
  const experiment = await tables.experiments.create({
    projectId: project.id,
    modificationId: modification.id,
    continuesId: earlier?.id ?? null,
    baselineDigest: baseline.digest,
    candidateDigest: candidate.digest,
    reading: new Gate(design).read(),
    warnings: preflight(design, await historyOf(tables, project, baseline.digest, holdout)),
    spend: earlier?.spend ?? noSpend(isSimulated(conditions.agent)),
    sharedTrials: earlier?.sharedTrials ?? 0,
    evidenceKey,
    generation,
    conditions,
    design,
    autonomousIndex,
    concurrency: effort.concurrency,
  });
  if (earlier) await inheritPairs(tables, experiment, await tables.pairs.from(earlier.id, 0), byId(holdout));

  const detail = { modificationId: modification.id, generation, continues: earlier?.id, alpha: design.alpha };
  await change.record('experiment_started', { subjectId: experiment.id, detail });
  await tables.modifications.update(modification.id, { experimentId: experiment.id });
  if (modification.state === 'validated')
    await move(change, modification, 'reopen', { detail: { experimentId: experiment.id } });
  await change.notify('experiment', experiment.id, true);
  await advanceExperiment(change, experiment);
  return tables.experiments.get(experiment.id);
}

/** Whatever an operator did not start draws on the window's error budget. */
async function placeInWindow({ tables, project, actor }: Change): Promise<number | null> {
  if (actor.role === 'operator') return null;
  const since = new Date(Date.now() - project.conditions.policy.gate.windowDays * DAY_MS);
  return tables.experiments.countAutonomousSince(project.id, since);
}
