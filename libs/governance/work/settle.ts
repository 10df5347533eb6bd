import type { Charge } from '#core/budgets';
import type { BudgetError } from '#core/errors';
import type { Friction } from '#core/friction/signals';
import type { Measures } from '#core/gate/metrics';
import type { ProposerResult, WorkResult } from '#core/session';
import { addAttempt } from '#core/spend';
import { storable } from '#core/text';
import type { TraceTotals } from '#core/trace';
import type { TrialResult } from '#core/trial';
import type { Experiment, Session, Trial } from '#store/rows';
import { findOverdraft } from '../budgets.js';
import type { Change } from '../change.js';
import { advanceExperiment } from '../experiments/advance.js';
import { stopExperiment } from '../experiments/ending.js';
import { advanceBatch, endBatch } from '../trials/batch-progress.js';
import { exhaust } from './exhaustion.js';
import { type Job, trialJobs } from './job.js';

const MAX_BACKOFF_SECONDS = 120;

export type Ending =
  | { kind: 'graded'; result: TrialResult; measures: Measures; friction?: Friction }
  | { kind: 'worked'; result: WorkResult | ProposerResult; friction?: Friction }
  /** Cancelled, or its worker is shutting down. Nobody's fault, so it uses up no attempt. */
  | { kind: 'interrupted' }
  | { kind: 'budget'; error: string; scope: BudgetError['scope'] }
  | { kind: 'infrastructure' | 'configuration'; error: string };

export interface Attempt {
  totals: TraceTotals;
  charge: Charge;
  ending: Ending;
}

/** Ends a session that the caller has locked, charges it, and returns the jobs that follow from it. */
export async function settle(change: Change, session: Session, attempt: Attempt): Promise<Job[]> {
  const { tables } = change;
  const { totals, charge, ending } = attempt;
  if ('result' in ending) {
    const { result, friction } = ending;
    await tables.sessions.end(session.id, storable({ status: 'finished', totals, result, friction }));
  } else {
    const error = 'error' in ending ? storable(ending.error) : undefined;
    await tables.sessions.end(session.id, {
      status: error === undefined ? 'cancelled' : 'failed',
      totals,
      error,
    });
  }
  await tables.ledger.charge(session.projectId, session.id, charge);
  if (session.trialId) {
    const trial = await tables.trials.get(session.trialId);
    return trial.batchId
      ? settleInBatch(change, trial, trial.batchId, attempt)
      : settleInExperiments(change, trial, attempt);
  }
  if (session.kind === 'work') await tables.traces.indexForRecall(session.projectId, session.id);
  await change.notify('session', session.id, session.kind === 'proposer');
  await stopIfExhausted(change, ending);
  return [];
}

/** Null for an attempt that is not scored. */
function scoreOf(trial: Trial, { ending }: Attempt): boolean | null {
  return trial.status === 'running' && ending.kind === 'graded' ? ending.result.passed : null;
}

async function settleInBatch(
  change: Change,
  trial: Trial,
  batchId: string,
  attempt: Attempt,
): Promise<Job[]> {
  const { batches } = change.tables;
  const { totals, charge, ending } = attempt;
  const { spend } = await batches.get(batchId);
  const batch = await batches.update(batchId, {
    spend: addAttempt(spend, totals, charge, scoreOf(trial, attempt)),
  });
  if (trial.status !== 'running') return [];
  // A check goes on, since finding the tasks that can't run is its job.
  if (ending.kind === 'configuration' && batch.purpose !== 'check') {
    await endBatch(change, batch, 'failed', ending.error);
    return [];
  }
  await moveTrial(change, trial, attempt, batch.conditions.policy.maxAttempts);
  await change.notify('batch', batchId);
  const jobs = trialJobs(batchId, await advanceBatch(change, batch));
  return batch.purpose !== 'check' && (await stopIfExhausted(change, ending)) ? [] : jobs;
}

async function settleInExperiments(change: Change, trial: Trial, attempt: Attempt): Promise<Job[]> {
  const { experiments } = change.tables;
  const { totals, charge, ending } = attempt;
  if (!trial.experimentId) throw new Error(`Trial ${trial.id} belongs to no experiment and no batch`);
  const { spend } = await experiments.get(trial.experimentId);
  const payer = await experiments.update(trial.experimentId, {
    spend: addAttempt(spend, totals, charge, scoreOf(trial, attempt)),
  });
  if (trial.status !== 'running') return [];

  const waiting = await experiments.runningWithTrial(trial.id);
  if (ending.kind === 'configuration') {
    for (const experiment of waiting) await stopExperiment(change, experiment, 'failed', ending.error);
    return [];
  }
  await moveTrial(change, trial, attempt, payer.conditions.policy.maxAttempts);
  const jobs: Job[] = [];
  for (const experiment of waiting) {
    jobs.push(...trialJobs(experiment.id, (await advanceExperiment(change, experiment)).queued));
    // A shared trial may have been run by a worker that serves only one of the experiments.
    await change.notify('experiment', experiment.id, waiting.length > 1);
  }
  // After the step, so that the trial which used up a budget can still settle the verdict.
  await stopIfExhausted(change, ending, payer);
  return jobs;
}

/** Money is refused before it is spent. Time can't be reserved, so it is found used up here, afterwards. */
async function stopIfExhausted(change: Change, ending: Ending, payer?: Experiment): Promise<boolean> {
  const overdraft =
    ending.kind === 'budget'
      ? { scope: ending.scope, message: ending.error }
      : await findOverdraft(change.tables, change.project, payer);
  if (overdraft) await exhaust(change, overdraft, payer);
  return overdraft !== undefined;
}

function moveTrial(
  { tables }: Change,
  trial: Trial,
  { ending, totals }: Attempt,
  maxAttempts: number,
): Promise<void> {
  if (ending.kind === 'graded') {
    const { result, measures } = ending;
    return tables.trials.update(trial.id, {
      status: 'finished',
      passed: result.passed,
      measures,
      simulated: totals.simulated,
    });
  }
  if (ending.kind === 'interrupted' || ending.kind === 'budget')
    return tables.trials.update(trial.id, { status: 'pending' });
  const failures = trial.failures + 1;
  if (ending.kind === 'configuration' || failures >= maxAttempts)
    return tables.trials.update(trial.id, { status: 'lost', failures });
  const backoffSeconds = Math.min(4 ** (failures - 1), MAX_BACKOFF_SECONDS);
  return tables.trials.update(trial.id, {
    status: 'pending',
    failures,
    notBefore: new Date(Date.now() + backoffSeconds * 1000),
  });
}
