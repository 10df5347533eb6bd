import type { RunStatus } from '#core/spend';
import { storable } from '#core/text';
import type { Batch } from '#store/rows';
import type { BatchState } from '#store/tables/attempts';
import type { QueuedTrial } from '#store/tables/trials';
import type { Change } from '../change.js';

/** Queues the next trials, or ends the batch when none is left. Safe to repeat. */
export async function advanceBatch(change: Change, batch: BatchState): Promise<QueuedTrial[]> {
  const { trials } = change.tables;
  if (batch.status !== 'running') return [];
  const queued = await trials.queueNextOfBatch(batch.id, batch.concurrency);
  if (queued.length === 0 && !(await trials.batchHasOpen(batch.id)))
    await endBatch(change, batch, 'finished', null);
  return queued;
}

export async function endBatch(
  change: Change,
  batch: BatchState,
  status: RunStatus,
  error: string | null,
): Promise<Batch> {
  await change.tables.trials.cancelOfBatch(batch.id);
  await change.notify('batch', batch.id, true);
  return change.tables.batches.update(batch.id, { status, error: storable(error), endedAt: new Date() });
}
