import type { Charge } from '#core/money/budgets';
import type { BudgetError } from '#core/errors';
import type { Friction } from '#core/friction/signals';
import type { Measures } from '#core/gate/metrics';
import type { ChecksResult, ProposerResult, WorkResult } from '#core/sessions/session';
import type { DrafterResult } from '#core/rules/drafting/draft';
import { addAttempt } from '#core/money/spend';
import { storable } from '#core/text';
import type { TrialResult } from '#core/trials/trial';
import type { TrialEnding } from '#core/trials/ending';
import type { Batch, Experiment } from '#store/rows';
import type { TrialUpdate, TrialWithPayer } from '#store/tables/experiments/trials';
import type { SessionEnd } from '#store/tables/sessions/sessions';
import type { Progress } from '#store/tables/sessions/traces';
import { findOverdraft } from '../budgets.js';
import type { ProjectTransaction } from '../transaction.js';
import { advanceExperiment } from '../experiments/advance.js';
import { stopExperiment } from '../experiments/ending.js';
import { startNextPrompt } from '../live/prompts.js';
import { advanceBatch, endBatch } from '../trials/batch-progress.js';
import { exhaust } from './exhaustion.js';
import { type Job, trialJobs } from './job.js';

const MAX_BACKOFF_SECONDS = 120;

export type SessionOutcome =
  | { kind: 'graded'; result: TrialResult; measures: Measures; trialEnding: TrialEnding; friction?: Friction }
  | {
      kind: 'worked';
      result: WorkResult | ProposerResult | ChecksResult | DrafterResult;
      friction?: Friction;
    }
  /** Cancelled, or its worker is shutting down. Nobody's fault, so it uses up no attempt. */
  | { kind: 'interrupted' }
  /** The provider's plan is used up. It uses up no attempt either. Only a session that was refused has an `error`. */
  | { kind: 'paused'; until: Date; error?: string }
  | { kind: 'budget'; error: string; scope: BudgetError['scope'] }
  | { kind: 'infrastructure' | 'configuration'; error: string };

export interface SessionReport extends Progress {
  charge: Charge;
  ending: SessionOutcome;
}

/** Ends a session, charges it, and returns the jobs that follow from it. Does nothing if it is no longer held. */
export async function settle(
  tx: ProjectTransaction,
  sessionId: string,
  report: SessionReport,
): Promise<Job[]> {
  const { tables, project } = tx;
  const { events, totals, charge, ending } = report;
  const session = await tables.sessions.end(sessionId, storable(sessionEndOf(ending)), totals);
  if (!session) return [];
  await tables.traces.append(sessionId, events);
  await tables.ledger.charge(project.id, sessionId, charge);
  await tx.notify('session', sessionId, session.kind === 'proposer');
  if (session.trialId) return settleTrial(tx, await tables.trials.getWithPayer(session.trialId), report);
  if (session.kind === 'work') await tables.traces.indexForRecall(project.id, sessionId);
  await stopIfExhausted(tx, ending);
  // After an interruption or a failure the follow-ups wait, since they may rest on work that was not done.
  const isDone =
    'result' in ending && 'stopReason' in ending.result && ending.result.stopReason === 'completed';
  if (session.liveId && isDone) await startNextPrompt(tx, session.liveId);
  return [];
}

/** A trial that was cancelled meanwhile is still paid for, but gets no score and starts nothing. */
async function settleTrial(
  tx: ProjectTransaction,
  trial: TrialWithPayer,
  report: SessionReport,
): Promise<Job[]> {
  const { tables } = tx;
  const { totals, charge, ending } = report;
  const isWanted = trial.status === 'running';
  const score =
    isWanted && ending.kind === 'graded' && !ending.result.voidReason ? ending.result.passed : null;
  const payer = payerOf(trial);
  const spend = addAttempt(payer.spend, totals, charge, score);
  await tables.trials.updateRunning(trial.id, { notBefore: null, ...trialUpdateOf(trial, report) });
  await tx.notify(trial.batch ? 'batch' : 'experiment', payer.id);
  if (trial.batch) {
    const batch = await tables.batches.update(payer.id, { spend });
    return isWanted ? moveBatchOn(tx, batch, ending) : [];
  }
  const experiment = await tables.experiments.update(payer.id, { spend });
  return isWanted ? moveExperimentsOn(tx, trial.id, experiment, ending) : [];
}

export function payerOf({ id, batch, experiment }: TrialWithPayer): Batch | Experiment {
  const payer = batch ?? experiment;
  if (!payer) throw new Error(`Trial ${id} belongs to no batch and no experiment.`);
  return payer;
}

function sessionEndOf(ending: SessionOutcome): SessionEnd {
  if ('result' in ending) return { status: 'finished', result: ending.result, friction: ending.friction };
  return 'error' in ending ? { status: 'failed', error: ending.error } : { status: 'cancelled' };
}

function trialUpdateOf(trial: TrialWithPayer, { ending, totals }: SessionReport): TrialUpdate {
  if (ending.kind === 'graded') {
    const { result, measures, trialEnding, friction } = ending;
    const slotsUsed = Object.entries(friction?.artifacts ?? {}).flatMap(([slot, { uses }]) =>
      uses > 0 ? slot : [],
    );
    return {
      status: 'finished',
      passed: result.passed,
      voidReason: result.voidReason,
      measures,
      simulated: totals.simulated,
      ending: trialEnding,
      slotsUsed,
      checksNotApplied: result.checks
        ?.filter((check) => check.result === 'not_applicable')
        .map(({ id }) => id),
    };
  }
  if (ending.kind === 'paused') return { status: 'pending', notBefore: ending.until };
  const failures = trial.failures + 1;
  // A check goes on, since finding the tasks that can't run is its job.
  if (ending.kind === 'configuration' && trial.batch?.purpose === 'check')
    return { status: 'lost', failures };
  if (ending.kind !== 'infrastructure') return { status: 'pending' };
  if (failures >= payerOf(trial).conditions.policy.maxAttempts) return { status: 'lost', failures };
  const backoffSeconds = Math.min(4 ** (failures - 1), MAX_BACKOFF_SECONDS);
  return { status: 'pending', failures, notBefore: new Date(Date.now() + backoffSeconds * 1000) };
}

async function moveBatchOn(tx: ProjectTransaction, batch: Batch, ending: SessionOutcome): Promise<Job[]> {
  const isCheck = batch.purpose === 'check';
  if (ending.kind === 'configuration' && !isCheck) {
    await endBatch(tx, batch, 'failed', ending.error);
    return [];
  }
  const jobs = trialJobs(batch.id, await advanceBatch(tx, batch));
  return !isCheck && (await stopIfExhausted(tx, ending)) ? [] : jobs;
}

async function moveExperimentsOn(
  tx: ProjectTransaction,
  trialId: string,
  payer: Experiment,
  ending: SessionOutcome,
): Promise<Job[]> {
  const waiting = await tx.tables.experiments.runningWithTrial(trialId);
  if (ending.kind === 'configuration') {
    // The fault may lie in the payer's candidate, so those that only share the trial get to try it again.
    const paying = waiting.filter(({ id }) => id === payer.id);
    for (const experiment of paying.length > 0 ? paying : waiting)
      await stopExperiment(tx, experiment, 'failed', ending.error);
    return [];
  }
  const jobs: Job[] = [];
  for (const experiment of waiting) {
    jobs.push(...trialJobs(experiment.id, (await advanceExperiment(tx, experiment)).queued));
    // A shared trial may have been run by a worker that serves only one of the experiments.
    await tx.notify('experiment', experiment.id, waiting.length > 1);
  }
  // After the step, so that the trial which used up a budget can still settle the verdict.
  await stopIfExhausted(tx, ending, payer);
  return jobs;
}

/** Time is never reserved, and a session's last call may use up the money, so a budget is checked here too. */
async function stopIfExhausted(
  tx: ProjectTransaction,
  ending: SessionOutcome,
  payer?: Experiment,
): Promise<boolean> {
  const overdraft =
    ending.kind === 'budget'
      ? { scope: ending.scope, message: ending.error }
      : await findOverdraft(tx.tables, tx.project, payer);
  if (overdraft) await exhaust(tx, overdraft, payer);
  return overdraft !== undefined;
}
