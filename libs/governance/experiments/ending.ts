import { GATE } from '#core/projects/actor';
import { canMove, moveForVerdict } from '#core/harness/lifecycle';
import { storable } from '#core/text';
import type { Experiment, Modification } from '#store/rows';
import type { ProjectTransaction } from '../transaction.js';
import { cancelGraderCheck } from '../trials/batch-progress.js';
import { move } from '../modifications/move.js';

/** Stores the gate's verdict, and changes the modification's state in the same transaction. */
export async function finishExperiment(tx: ProjectTransaction, experiment: Experiment): Promise<void> {
  const { verdict, summary, metrics, pairs } = experiment.reading;
  const { trials, simulated } = experiment.spend;
  await end(tx, experiment, { status: 'finished' });
  const { purpose, modificationId } = experiment;
  const detail = { purpose, modificationId, verdict, pairs, trials, simulated, metrics };
  await tx.record('experiment_finished', { subjectId: experiment.id, reason: summary, detail }, GATE);

  if (experiment.purpose !== 'validation' || !experiment.modificationId) return;
  const modification = await tx.tables.modifications.get(experiment.modificationId);
  const how = verdict && moveForVerdict(verdict);
  if (how && canMove(modification.state, how)) {
    const note = { reason: summary, detail: { experimentId: experiment.id, verdict, simulated } };
    await move(tx, modification, how, note, GATE);
  }
}

/** Ends it with no verdict. Its counted pairs are kept, and validating again goes on from them. */
export async function stopExperiment(
  tx: ProjectTransaction,
  experiment: Experiment,
  status: 'cancelled' | 'failed',
  reason: string,
): Promise<void> {
  await end(tx, experiment, { status, [status === 'failed' ? 'error' : 'cancelReason']: storable(reason) });
  await tx.record(`experiment_${status}`, { subjectId: experiment.id, reason });
}

export async function stopExperimentOf(
  tx: ProjectTransaction,
  modification: Modification,
  reason: string,
): Promise<void> {
  const experiment =
    modification.experimentId && (await tx.tables.experiments.get(modification.experimentId));
  if (experiment && experiment.status === 'running')
    await stopExperiment(tx, experiment, 'cancelled', reason);
}

/**
 * The pairs that ran ahead are dropped whole. Keeping the ones that happened to finish would favour
 * quick trials, and how long a trial takes depends on how it goes.
 */
async function end(
  tx: ProjectTransaction,
  experiment: Experiment,
  ending: Pick<Experiment, 'status'> & Partial<Pick<Experiment, 'error' | 'cancelReason'>>,
): Promise<void> {
  const { tables } = tx;
  const ahead = await tables.pairs.from(experiment.id, experiment.reading.pairs);
  await tables.pairs.dropFrom(experiment.id, experiment.reading.pairs);
  await tables.trials.cancelUnpaired(ahead.flatMap(({ baseline, candidate }) => [baseline.id, candidate.id]));
  await cancelGraderCheck(tx, experiment);
  const sharedTrials = await tables.pairs.countShared(experiment.id);
  await tables.experiments.update(experiment.id, { ...ending, sharedTrials, endedAt: new Date() });
  await tx.notify('experiment', experiment.id, true);
}
