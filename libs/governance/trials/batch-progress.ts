import type { RunStatus } from '#core/money/spend';
import { storable } from '#core/text';
import type { Batch } from '#store/rows';
import type { Tables } from '#store/store';
import type { QueuedTrial } from '#store/tables/experiments/trials';
import type { ProjectTransaction } from '../transaction.js';

/** Queues the next trials, or ends the batch when none is left. Safe to repeat. */
export async function advanceBatch(tx: ProjectTransaction, batch: Batch): Promise<QueuedTrial[]> {
  const { trials } = tx.tables;
  if (batch.status !== 'running') return [];
  const queued = await trials.queueNextOfBatch(batch.id, batch.concurrency);
  if (queued.length === 0 && !(await trials.batchHasOpen(batch.id)))
    await endBatch(tx, batch, 'finished', null);
  return queued;
}

export async function endBatch(
  tx: ProjectTransaction,
  batch: Batch,
  status: RunStatus,
  reason: string | null,
): Promise<Batch> {
  await tx.tables.trials.cancelOfBatch(batch.id);
  await tx.notify('batch', batch.id, true);
  const ended = await tx.tables.batches.update(batch.id, {
    status,
    [status === 'cancelled' ? 'cancelReason' : 'error']: storable(reason),
    endedAt: new Date(),
  });
  await cancelGraderCheck(tx, ended);
  return ended;
}

/** The check of its graders that an experiment or a batch is still waiting for. */
export async function runningCheckOf(
  tables: Tables,
  { graderCheckId }: Pick<Batch, 'graderCheckId'>,
): Promise<Batch | null> {
  const check = graderCheckId === null ? null : await tables.batches.get(graderCheckId);
  return check?.status === 'running' ? check : null;
}

export async function cancelGraderCheck(
  tx: ProjectTransaction,
  run: Pick<Batch, 'graderCheckId'>,
): Promise<void> {
  const check = await runningCheckOf(tx.tables, run);
  if (check) await endBatch(tx, check, 'cancelled', 'The run that waited for this check has ended.');
}
