import { LOOP } from '#core/projects/actor';
import type { Decision, LoopProgress, Wait } from '#core/projects/loop';
import type { RunStatus } from '#core/money/spend';
import { storable } from '#core/text';
import type { LoopRun } from '#store/rows';
import type { ProjectTransaction } from '../transaction.js';
import { stopExperiment } from '../experiments/ending.js';
import { endBatch } from '../trials/batch-progress.js';

export type Decided = Pick<Decision, 'outcome' | 'reason'> & Partial<Decision>;

/** Adds a decision to the audit log and to the run's progress, which the caller saves. */
export async function noteDecision(tx: ProjectTransaction, run: LoopRun, decided: Decided): Promise<void> {
  const decision: Decision = storable({
    description: null,
    modificationId: null,
    experimentId: null,
    ...decided,
  });
  const { reason, ...detail } = decision;
  run.progress.decisions.push(decision);
  await tx.record(
    'loop_decided',
    { subjectId: decision.modificationId ?? run.id, reason, detail: { ...detail, loopRunId: run.id } },
    LOOP,
  );
}

export async function endLoop(tx: ProjectTransaction, run: LoopRun, status: RunStatus): Promise<void> {
  const progress: LoopProgress = { ...run.progress, waitingOn: null };
  await tx.tables.loops.update(run.id, { status, progress, endedAt: new Date() });
  await tx.record('loop_ended', { subjectId: run.id, detail: { status } }, LOOP);
  await tx.notify('loop', run.id, true);
}

/** Ends the project's run of the loop, if there is one, and whatever it had under way. */
export async function stopLoop(
  tx: ProjectTransaction,
  status: 'cancelled' | 'failed',
  reason: string,
): Promise<void> {
  const run = await tx.tables.loops.latest(tx.project.id);
  if (run?.status !== 'running') return;
  if (run.progress.waitingOn) await abandon(tx, run.progress.waitingOn, reason);
  await noteDecision(tx, run, { outcome: 'stopped', reason });
  await endLoop(tx, run, status);
}

async function abandon(tx: ProjectTransaction, { step, id }: Wait, reason: string): Promise<void> {
  const { tables } = tx;
  if (step === 'propose') {
    await tables.sessions.cancel(id);
  } else if (step === 'observe' || step === 'replay') {
    const batch = await tables.batches.get(id);
    if (batch.status === 'running') await endBatch(tx, batch, 'cancelled', reason);
  } else {
    const experiment = await tables.experiments.get(id);
    if (experiment.status === 'running' && experiment.autonomous)
      await stopExperiment(tx, experiment, 'cancelled', reason);
  }
}
