import type { AgentConfig } from '#core/agents/config';
import { gapsInChange } from '#core/agents/gaps';
import { agentDigest } from '#core/projects/conditions';
import { digestOf } from '#core/digest';
import { ConflictError, InvalidInputError } from '#core/errors';
import type { GateDesign, Goal } from '#core/gate/design';
import type { Metric } from '#core/gate/metrics';
import { type Harness, optionalSlotsOf } from '#core/harness/harness';
import { fingerprintOf, ofKind } from '#core/payloads/payload';
import { checkCriteria } from '#core/tasks/task';
import type { Experiment, Modification, Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { TaskVersion } from '#store/tables/suites';
import { liveHarness } from '../live-harness.js';
import { candidateHarness } from '../modifications/candidate.js';
import { checksOfDroppedRules } from '../rules/checked-rules.js';
import { checkDesignOf, refuseIfUnscorable } from './check-design.js';
import { tasksOfSplit } from './tasks.js';

/** One side of an experiment: an agent with a harness. */
export interface Arm {
  agent: AgentConfig;
  harness: Harness;
}

/** What an experiment asks. */
export interface Question {
  purpose: Experiment['purpose'];
  description: string;
  /** The modification that the answer bears on, if any. */
  modificationId: string | null;
  baseline: Arm;
  candidate: Arm;
  metric: Metric;
  goal: Goal;
  tasks: TaskVersion[];
  harnessNames?: GateDesign['harnessNames'];
  /** Equal for experiments that compare the same arms on the same tasks. */
  evidenceKey: string;
}

/** The project's own agent, under this harness. */
export function armOf({ conditions }: Project, harness: Harness): Arm {
  return { agent: conditions.agent, harness };
}

/**
 * Identifies the question. The policy, the generation's number and the other splits are left out: they don't
 * change what a trial shows, so changing them must not restart the evidence.
 */
export function evidenceKeyOf(
  { conditions }: Project,
  { baseline, candidate, tasks }: Pick<Question, 'baseline' | 'candidate' | 'tasks'>,
): string {
  const [agent, candidateAgent] = [baseline, candidate].map((arm) =>
    agentDigest({ ...conditions, agent: arm.agent }),
  );
  return digestOf({
    baseline: baseline.harness.digest,
    candidate: candidate.harness.payloads.map(fingerprintOf).toSorted(),
    tasks: tasks.map(({ digest }) => digest),
    agent,
    ...(candidateAgent !== agent && { candidateAgent }),
    // Where the judge grades, another judge gives other grades.
    ...(tasks.some(({ task }) => checkCriteria(task).some(({ kind }) => kind === 'rubric')) && {
      judge: conditions.judge?.model,
    }),
  });
}

export async function tasksToDecideOn(
  tables: Tables,
  project: Project,
  split: 'holdout' | 'train',
): Promise<TaskVersion[]> {
  const tasks = await tasksOfSplit(tables, project, split);
  if (tasks.length > 0) return tasks;
  throw new ConflictError(
    `The suite has no ${split} task, so the gate has nothing to decide on. Add tasks, or set \`split: ${split}\` in a task.yaml.`,
  );
}

/** Whether the live harness is better with this modification, or at least no worse. */
export async function questionOf(
  tables: Tables,
  project: Project,
  modification: Modification,
  split: 'holdout' | 'train',
): Promise<Question> {
  const { id, description, metric, goal } = modification;
  const live = await liveHarness(tables, project);
  const arms = {
    baseline: armOf(project, live.harness),
    candidate: armOf(project, candidateHarness(project, live, modification)),
    tasks: await tasksToDecideOn(tables, project, split),
  };
  refuseIfUntestable(arms);
  const purpose = split === 'holdout' ? 'validation' : 'screening';
  return {
    purpose,
    description,
    modificationId: id,
    metric,
    goal,
    ...arms,
    evidenceKey: evidenceKeyOf(project, arms),
  };
}

export function generationNames(baseline: number, candidate: number): Question['harnessNames'] {
  return { baseline: `generation ${baseline}`, candidate: `generation ${candidate}` };
}

function setupDigestOf({ harness }: Arm): string {
  return digestOf(ofKind(harness.payloads, 'agent_file'));
}

export function isSameAgent({ baseline, candidate }: Pick<Question, 'baseline' | 'candidate'>): boolean {
  return digestOf(baseline.agent) === digestOf(candidate.agent);
}

/** A verdict must not cover a part of the change that no trial has. */
export function refuseIfUntestable({ baseline, candidate }: Pick<Question, 'baseline' | 'candidate'>): void {
  const gaps = gapsInChange(baseline.harness, candidate.harness, candidate.agent);
  if (gaps.length > 0)
    throw new ConflictError(
      `This change can't be tested as it is:\n${gaps.join('\n')}\nMend that, or leave that file out of the comparison.`,
    );
}

/** The gate's design for a question, under the project's policy. */
export function designOf({ conditions }: Project, question: Question): GateDesign {
  const { baseline, candidate, metric, goal, tasks } = question;
  if (goal === 'no_harm' && metric !== 'objective_success')
    throw new InvalidInputError(
      'The goal no_harm covers success, the checks and cost together, so it takes no metric.',
    );
  refuseIfUnscorable(conditions, question);
  const policy = conditions.policy.gate;
  // A watch on the live harness looks for a loss, and has nothing to prove.
  const mustHold = goal === 'no_harm' && question.purpose !== 'monitor';
  const dropped = mustHold
    ? checksOfDroppedRules([baseline.harness, candidate.harness], conditions, tasks)
    : [];
  return {
    taskIds: tasks.map(({ task }) => task.id),
    // The same for every candidate against this baseline, so that they can share its trials.
    seed: digestOf([baseline.harness.digest, tasks.map(({ digest }) => digest)]),
    primary: metric,
    check: checkDesignOf(conditions, metric, tasks),
    goal,
    heldChecks: dropped.length > 0 ? dropped.map((id) => `check:${id}` as const) : undefined,
    policy,
    alpha: policy.alpha,
    changesSetup:
      (setupDigestOf(baseline) !== setupDigestOf(candidate) && isSameAgent(question)) || undefined,
    harnessNames: question.harnessNames,
    optionalSlots: optionalSlotsOf(candidate.harness, baseline.harness, candidate.agent),
  };
}
