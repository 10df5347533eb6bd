import type { Measures } from '#core/gate/metrics';
import type { WorkResult } from '#core/session';
import { addAttempt } from '#core/spend';
import { storable } from '#core/text';
import type { TraceTotals } from '#core/trace';
import type { TrialResult } from '#core/trial';
import type { Session, Trial } from '#store/rows';
import type { Change } from '../change.js';
import { advanceExperiment } from '../experiments/advance.js';
import { stopExperiment } from '../experiments/ending.js';
import { advanceBatch, endBatch } from '../trials/batch-service.js';
import { type Job, trialJobs } from './job.js';

const MAX_BACKOFF_SECONDS = 120;

export type Ending =
  | { kind: 'graded'; result: TrialResult; measures: Measures }
  | { kind: 'worked'; result: WorkResult }
  /** Cancelled, or its worker is shutting down. Nobody's fault, so it uses up no attempt. */
  | { kind: 'interrupted' }
  | { kind: 'infrastructure' | 'configuration'; error: string };

/** Ends a session that the caller has locked, and returns the jobs that follow from it. */
export async function settle(
  change: Change,
  session: Session,
  totals: TraceTotals,
  ending: Ending,
): Promise<Job[]> {
  const { tables } = change;
  const result = 'result' in ending ? storable(ending.result) : undefined;
  const error = 'error' in ending ? storable(ending.error) : undefined;
  await tables.sessions.end(session.id, {
    status: result ? 'finished' : error === undefined ? 'cancelled' : 'failed',
    totals,
    result,
    error,
  });
  if (!session.trialId) {
    await tables.traces.indexForRecall(session.projectId, session.id);
    await change.notify('session', session.id);
    return [];
  }
  const trial = await tables.trials.get(session.trialId);
  const passed = trial.status === 'running' && ending.kind === 'graded' ? ending.result.passed : null;
  return trial.batchId
    ? settleInBatch(change, trial, trial.batchId, { totals, passed, ending })
    : settleInExperiments(change, trial, { totals, passed, ending });
}

interface Attempt {
  totals: TraceTotals;
  passed: boolean | null;
  ending: Ending;
}

async function settleInBatch(
  change: Change,
  trial: Trial,
  batchId: string,
  attempt: Attempt,
): Promise<Job[]> {
  const { batches } = change.tables;
  const { totals, passed, ending } = attempt;
  const before = await batches.get(batchId);
  const batch = await batches.update(batchId, { spend: addAttempt(before.spend, totals, passed) });
  if (trial.status !== 'running') return [];
  // A check goes on, since finding the tasks that can't run is its job.
  if (ending.kind === 'configuration' && batch.purpose !== 'check') {
    await endBatch(change, batch, 'failed', ending.error);
    return [];
  }
  await moveTrial(change, trial, attempt, batch.conditions.policy.maxAttempts);
  await change.notify('batch', batchId);
  return trialJobs(batchId, await advanceBatch(change, batch));
}

async function settleInExperiments(change: Change, trial: Trial, attempt: Attempt): Promise<Job[]> {
  const { experiments } = change.tables;
  const { totals, passed, ending } = attempt;
  if (!trial.experimentId) throw new Error(`Trial ${trial.id} belongs to no experiment and no batch`);
  const payer = await experiments.get(trial.experimentId);
  await experiments.update(payer.id, { spend: addAttempt(payer.spend, totals, passed) });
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
  return jobs;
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
  if (ending.kind === 'interrupted') return tables.trials.update(trial.id, { status: 'pending' });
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
