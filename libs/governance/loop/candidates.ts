import { BudgetError, PawlError } from '#core/errors';
import type { Experiment, Modification } from '#store/rows';
import { validate } from '../experiments/validate.js';
import { evidenceFault } from '../modifications/evidence.js';
import { move } from '../modifications/move.js';
import { actOn } from './activation.js';
import type { Decided } from './ending.js';
import { screen } from './experiments.js';
import type { Loop } from './loop.js';

export async function tryOut(loop: Loop, candidate: Modification, needsScreen: boolean): Promise<void> {
  const { tx, run } = loop;
  try {
    await loop.atomically(async () => {
      const screening = needsScreen ? await screen(tx, candidate, run.concurrency) : null;
      if (screening) return loop.wait('screen', screening, candidate);
      loop.wait('validate', await validate(tx, candidate, { concurrency: run.concurrency }), candidate);
    });
  } catch (error) {
    if (!(error instanceof PawlError) || error instanceof BudgetError) throw error;
    await loop.decide({ outcome: 'dropped', reason: error.message }, candidate);
  }
}

export async function screenOut(
  loop: Loop,
  modification: Modification,
  reason: string,
  screening?: Experiment,
): Promise<void> {
  await move(loop.tx, modification, 'reject', { reason, detail: { experimentId: screening?.id } });
  await loop.decide({ outcome: 'screened_out', reason }, modification, screening);
}

export async function judge(loop: Loop, candidate: Modification, experiment: Experiment): Promise<void> {
  const { tx, run } = loop;
  const { verdict, summary } = experiment.reading;
  const decide = (decided: Decided): Promise<void> => loop.decide(decided, candidate, experiment);
  if (experiment.modificationId !== candidate.id) {
    return decide({
      outcome: 'dropped',
      reason: `It repeats modification ${experiment.modificationId}. ${summary}`,
    });
  }
  if (verdict === 'no_gain' || verdict === 'regressed')
    return decide({ outcome: 'refused', reason: summary });
  if (verdict === 'tradeoff' || verdict === 'no_harm')
    return decide({ outcome: 'awaits_operator', reason: summary });
  if (verdict !== 'improved')
    return decide({ outcome: 'undecided', reason: verdict ? summary : 'Its experiment was cancelled.' });
  const fault = await evidenceFault(tx.tables, tx.project, candidate);
  if (fault) return decide({ outcome: 'undecided', reason: fault });

  const decided = await actOn(tx, candidate, run.applies, experiment);
  await decide(decided);
  if (decided.outcome === 'stopped') loop.end = { status: 'failed', freezes: decided.reason };
}
