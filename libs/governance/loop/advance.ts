import { BudgetError, PawlError } from '#core/errors';
import type { Wait } from '#core/projects/loop';
import type { LoopRun } from '#store/rows';
import type { Tables } from '#store/store';
import { freeze } from '../freeze.js';
import type { ProjectTransaction } from '../transaction.js';
import { conclude } from './conclude.js';
import { endLoop } from './ending.js';
import { Loop } from './loop.js';
import { startNext } from './next-step.js';

/**
 * Takes a run of the loop as far as it can go without waiting, and returns what it then waits on.
 * All of it is one transaction, and all that it knows is in rows, so it is safe to repeat after any crash.
 */
export async function advanceLoop(tx: ProjectTransaction, run: LoopRun): Promise<Wait | null> {
  const loop = new Loop(tx, run);
  const { progress } = run;
  const before = JSON.stringify(progress);
  while (!loop.end && !(progress.waitingOn && (await isRunning(tx.tables, progress.waitingOn)))) {
    const waited = progress.waitingOn;
    progress.waitingOn = null;
    try {
      await loop.atomically(() => (waited ? conclude(loop, waited) : startNext(loop)));
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      await loop.stop(error.message, error instanceof BudgetError);
    }
  }
  if (loop.end) {
    await endLoop(tx, run, loop.end.status);
    if (loop.end.freezes) await freeze(tx, loop.end.freezes);
  } else if (JSON.stringify(progress) !== before) {
    await tx.tables.loops.update(run.id, { progress });
    await tx.notify('loop', run.id);
  }
  return progress.waitingOn;
}

async function isRunning({ sessions, batches, experiments }: Tables, { step, id }: Wait): Promise<boolean> {
  const row = await (step === 'propose'
    ? sessions.get(id)
    : step === 'observe' || step === 'replay'
      ? batches.get(id)
      : experiments.get(id));
  return row.endedAt === null;
}
