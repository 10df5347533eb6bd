import { isCutOff } from '#core/gate/summary';
import type { Wait } from '#core/projects/loop';
import type { Experiment, Modification } from '#store/rows';
import { rollBack } from '../generation-service.js';
import { noteScreening } from '../proposer/predictions.js';
import { judge, screenOut, tryOut } from './candidates.js';
import { failsScreen } from './experiments.js';
import type { Loop } from './loop.js';
import { type Entrant, gainOf, race, rivalsOf } from './race.js';
import { searchOf } from './search.js';

/** Acts on the result of what the loop waited for. */
export async function conclude(loop: Loop, { step, id, modificationId }: Wait): Promise<void> {
  const { tables } = loop.tx;
  if (step === 'observe' || step === 'replay' || step === 'propose')
    return concludePreparation(loop, step, id);
  const experiment = await tables.experiments.get(id);
  if (experiment.error) return loop.stop(experiment.error, false);
  if (step === 'monitor' || step === 'drift' || !modificationId) return concludeMonitor(loop, experiment);

  const candidate = await tables.modifications.get(modificationId);
  if (step === 'validate') return judge(loop, candidate, experiment);
  if (experiment.status !== 'finished' || candidate.state !== 'proposed') {
    return loop.decide(
      { outcome: 'undecided', reason: 'An operator stepped in while it was screened.' },
      candidate,
      experiment,
    );
  }
  await noteScreen(loop, { modification: candidate, screening: experiment });
  const rivals = await rivalsOf(loop.tx, candidate);
  if (rivals.length > 0) return concludeRace(loop, rivals);
  if (!failsScreen(experiment)) return tryOut(loop, candidate, false);
  await screenOut(
    loop,
    candidate,
    `It looked worse on the train split. ${experiment.reading.summary}`,
    experiment,
  );
}

async function noteScreen(
  loop: Loop,
  { modification, screening: { reading, design } }: Entrant,
): Promise<void> {
  const { baseline: before, candidate: after } = reading.metrics[design.primary] ?? {};
  if (before !== undefined && after !== undefined)
    await noteScreening(loop.tx, modification, { on: 'train', before, after });
}

async function concludeRace(loop: Loop, rivals: readonly Modification[]): Promise<void> {
  const state = await race(loop.tx, rivals, loop.run.concurrency);
  if ('waitingFor' in state)
    return loop.wait('screen', state.waitingFor.screening, state.waitingFor.modification);
  const [best] = state.ranking.filter((entrant) => gainOf(entrant) > 0);
  const reason = best
    ? 'Another wording did at least as well on the train split.'
    : 'It did not help on the train split.';
  for (const entrant of state.ranking)
    if (entrant !== best) await screenOut(loop, entrant.modification, reason, entrant.screening);
  if (best) await tryOut(loop, best.modification, false);
}

async function concludePreparation(
  loop: Loop,
  step: 'observe' | 'replay' | 'propose',
  id: string,
): Promise<void> {
  const { batches, sessions } = loop.tx.tables;
  const row = await (step === 'propose' ? sessions.get(id) : batches.get(id));
  if (row.status !== 'finished') return loop.stop(row.error ?? `The step \`${step}\` was cancelled.`, false);
  if (step !== 'observe')
    searchOf(loop.run).usd += ('spend' in row ? row.spend : row.totals).usage?.costUsd ?? 0;
  const dropped = 'result' in row && row.result && 'dropped' in row.result ? row.result.dropped : [];
  for (const { description, reason } of dropped)
    await loop.decide({ outcome: 'dropped', description, reason });
}

async function concludeMonitor(loop: Loop, experiment: Experiment): Promise<void> {
  const { tx } = loop;
  const { description } = experiment;
  const { verdict, summary, health } = experiment.reading;
  if (experiment.status !== 'finished' || !health.healthy || isCutOff(experiment.reading))
    return loop.stop(`The monitor did not finish its check. ${summary}`, false);
  const watched = experiment.modificationId
    ? await tx.tables.modifications.get(experiment.modificationId)
    : undefined;
  if (verdict !== 'regressed')
    return loop.decide({ outcome: 'kept', description, reason: summary }, watched, experiment);

  if (!watched) {
    // No one change is to blame, so the operator chooses how far to go back.
    const loss = `${description} have together cost success. ${summary}`;
    await loop.decide({ outcome: 'stopped', reason: loss }, undefined, experiment);
    loop.end = { status: 'finished', freezes: loss };
    return;
  }
  const reason = `Generation ${experiment.generation} regressed on the probe split. ${summary}`;
  // An operator who has changed the harness meanwhile is not overruled, but the loop still stops for them.
  const isLive = tx.project.generation === experiment.generation;
  if (isLive) await rollBack(tx, experiment.generation - 1, reason);
  await loop.decide({ outcome: isLive ? 'rolled_back' : 'stopped', reason }, watched, experiment);
  loop.end = { status: 'finished', freezes: reason };
}
