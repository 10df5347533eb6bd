import { LOOP } from '#core/actor';
import type { Decision, LoopProgress, Wait } from '#core/loop';
import type { RunStatus } from '#core/spend';
import { storable } from '#core/text';
import type { LoopRun } from '#store/rows';
import type { Change } from '../change.js';
import { stopExperiment } from '../experiments/ending.js';
import { endBatch } from '../trials/batch-progress.js';

export type Decided = Pick<Decision, 'outcome' | 'reason'> & Partial<Decision>;

/** Into the run's progress, which the caller saves, and into the record. */
export async function noteDecision(change: Change, run: LoopRun, decided: Decided): Promise<void> {
  const decision: Decision = storable({
    description: null,
    modificationId: null,
    experimentId: null,
    ...decided,
  });
  const { reason, ...detail } = decision;
  run.progress.decisions.push(decision);
  await change.record(
    'loop_decided',
    { subjectId: decision.modificationId ?? run.id, reason, detail: { ...detail, loopRunId: run.id } },
    LOOP,
  );
}

export async function endLoop(change: Change, run: LoopRun, status: RunStatus): Promise<void> {
  const progress: LoopProgress = { ...run.progress, waitingOn: null };
  await change.tables.loops.update(run.id, { status, progress, endedAt: new Date() });
  await change.record('loop_ended', { subjectId: run.id, detail: { status } }, LOOP);
  await change.notify('loop', run.id, true);
}

/** Ends the project's run of the loop, if there is one, and whatever it had under way. */
export async function stopLoop(
  change: Change,
  status: 'cancelled' | 'failed',
  reason: string,
): Promise<void> {
  const run = await change.tables.loops.latest(change.project.id);
  if (run?.status !== 'running') return;
  if (run.progress.waitingOn) await abandon(change, run.progress.waitingOn, reason);
  await noteDecision(change, run, { outcome: 'stopped', reason });
  await endLoop(change, run, status);
}

async function abandon(change: Change, { step, id }: Wait, reason: string): Promise<void> {
  const { tables } = change;
  if (step === 'propose') {
    await tables.sessions.cancelWork(id);
  } else if (step === 'observe') {
    const batch = await tables.batches.get(id);
    if (batch.status === 'running') await endBatch(change, batch, 'cancelled', null);
  } else {
    const experiment = await tables.experiments.get(id);
    if (experiment.status === 'running' && experiment.autonomous)
      await stopExperiment(change, experiment, 'cancelled', reason);
  }
}
