import type { BlobSource } from '#core/tasks/file-tree';
import { ConfigurationError } from '#core/errors';
import { readRecord, type SessionRecord } from '#core/replay/record';
import type { Replay } from '#core/replay/script';
import { redactor } from '#core/secrets/redact';
import { checkCriteria } from '#core/tasks/task';
import { storable } from '#core/text';
import type { StopReason, TraceEvent } from '#core/sessions/trace';
import { scoreOf, type TrialResult } from '#core/trials/trial';
import { BrokenRootError } from '#sandbox/container/container';
import { SessionChecks } from './checks/session-checks.js';
import { restorePrograms } from './environment/image-programs.js';
import { referenceSolver } from './environment/reference-solver.js';
import { solverOf } from './solver.js';
import { attempt, type Solver } from './run-solver.js';
import { diffOf, FOR_REVIEW } from './worktree/diff.js';
import { hasFilledDisk } from './full-disk.js';
import { grade, type GradingContext } from './grading/grade.js';
import type { TrialPlan } from './trial-plan.js';

const MAX_DIFF_LENGTH = 2 ** 20;

/** After these the work is judged on its merits. To run out of any limit is to fail. */
const WITHIN_LIMITS: readonly StopReason[] = ['completed', 'agent_error', 'refusal'];

export function trialSolver(plan: TrialPlan, env: NodeJS.ProcessEnv): Solver | undefined {
  if (plan.mode === 'agent') return solverOf(plan, env);
  return plan.mode === 'solution' ? referenceSolver(plan.task) : undefined;
}

function ungraded(session: Pick<TrialResult, 'stopReason' | 'isolation' | 'agentSeconds'>): TrialResult {
  return { ...session, passed: false, criteria: [], protectedChanges: [], diff: '', diffTruncated: true };
}

function replayOf({ mode, task, agent }: TrialPlan, record: SessionRecord | undefined): Replay | undefined {
  if (mode !== 'agent' || !task.spec.replay || !record) return undefined;
  if (record.agent === agent.kind) return { ...task.spec.replay, record };
  throw new ConfigurationError(
    `The task ${task.id} replays a session of ${record.agent}, and this agent is ${agent.kind}.`,
  );
}

async function actAndGrade(
  plan: TrialPlan,
  solver: Solver | undefined,
  blobs: BlobSource,
  context: GradingContext,
): Promise<TrialResult> {
  const { mode, task, harness, extras } = plan;
  const { spec } = task;
  const { checkout, basics, secrets, signal } = context;
  const record = await readRecord(blobs, task);
  const checks = new SessionChecks(plan, checkCriteria(task), mode, mode === 'start' ? record : undefined);
  const { stop, seconds, found } = await attempt(
    solver,
    {
      prompt: spec.prompt,
      harness,
      budget: spec.budget,
      extras: { ...extras, replay: replayOf(plan, record) },
    },
    checks.watching(context),
  );
  const session = {
    stopReason: stop.reason,
    ...(stop.setBy && { limitSetBy: stop.setBy }),
    isolation: basics.isolation,
    agentSeconds: seconds,
  };
  if (stop.reason === 'replay_void')
    return storable({ ...ungraded(session), voidReason: redactor(secrets)(stop.detail) });
  if (!found) return ungraded(session);

  const diff = await diffOf(checkout, found, { purpose: FOR_REVIEW, secrets, env: basics.env, signal });
  const programs = await restorePrograms(plan, context);
  const scored = await checks.score(diff, context);
  const { protectedChanges, ...graded } = await grade(plan, found.changes, context);
  const results = [...graded.criteria, ...scored.criteria];
  const criteria = spec.criteria.flatMap((criterion) => results.filter(({ id }) => id === criterion.id));

  const redact = redactor(secrets);
  // At the end of a line, so that the cut leaves no part of a secret.
  const isCut = diff.text.length > MAX_DIFF_LENGTH;
  const shown = isCut ? diff.text.slice(0, diff.text.lastIndexOf('\n', MAX_DIFF_LENGTH - 1) + 1) : diff.text;
  return storable({
    ...session,
    ...scored,
    passed: WITHIN_LIMITS.includes(stop.reason) && criteria.every(({ passed }) => passed),
    score: scoreOf(criteria),
    criteria,
    protectedChanges: [...programs, ...protectedChanges],
    diff: redact(shown),
    diffTruncated: isCut || diff.omittedPaths.length > 0,
  });
}

/** An agent that fills the disk, by itself or by its code under test, or that wrecks its image, fails: a retry would be a second chance. */
export async function conductTrial(
  plan: TrialPlan,
  solver: Solver | undefined,
  blobs: BlobSource,
  context: GradingContext,
): Promise<TrialResult> {
  const began = performance.now();
  let stoppedAt: number | undefined;
  const emit = (event: TraceEvent): void => {
    if (event.type === 'stop') stoppedAt = performance.now();
    context.emit(event);
  };
  try {
    return await actAndGrade(plan, solver, blobs, { ...context, emit });
  } catch (error) {
    const agentSeconds = ((stoppedAt ?? performance.now()) - began) / 1000;
    const { isolation } = context.basics;
    if (error instanceof BrokenRootError)
      return ungraded({ stopReason: 'agent_error', isolation, agentSeconds });
    if (!(await hasFilledDisk(error, context.checkout, context.signal))) throw error;
    if (stoppedAt === undefined)
      emit({ type: 'stop', reason: 'output_limit', detail: "It filled the worker's disk." });
    return ungraded({ stopReason: 'output_limit', isolation, agentSeconds });
  }
}
