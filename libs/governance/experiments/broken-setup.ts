import { GATE } from '#core/projects/actor';
import { ENDING_LABELS } from '#core/sentences/ending';
import { formatCount } from '#core/format';
import { failuresIn } from '#core/gate/health/delivery-watch';
import { troubleOf } from '#core/trials/ending';
import type { Experiment } from '#store/rows';
import type { Tables } from '#store/store';
import type { PairedTrial } from '#store/tables/experiments/pairs';
import type { ProjectTransaction } from '../transaction.js';
import { voidTrials } from '../trials/voiding.js';
import { stopExperiment } from './ending.js';
import { trialsOf } from './pairing.js';

const SHOWN_CHARS = 2000;
const LAST_EVENTS = 20;

/** Fails an experiment whose last `brokenPairs` pairs failed in both arms, and voids those trials. */
export async function stopAsBroken(
  tx: ProjectTransaction,
  experiment: Experiment,
  brokenPairs: number,
): Promise<void> {
  const { tables } = tx;
  // The trials that ran ahead met the same fault, and would otherwise stay in the tasks' history.
  const failed = (await tables.pairs.from(experiment.id, experiment.reading.pairs - brokenPairs))
    .flatMap(trialsOf)
    .filter(({ passed, ending }) => troubleOf(passed === true, ending));
  const endings = new Set(failed.flatMap(({ ending }) => (ending ? ENDING_LABELS[ending] : [])));
  const reason = `Both arms failed in ${formatCount(brokenPairs, 'pair')} in a row, and not by a wrong answer: ${[...endings].join(', ')}.`;
  const printed = failed[0] ? await lastWordsOf(tables, failed[0]) : '';
  const error = `${reason} The set-up is broken, so those trials are void and there is no verdict.\n${printed}`;
  await stopExperiment(tx, experiment, 'failed', error.trim());
  const ids = failed.map(({ id }) => id);
  await voidTrials(tx, ids, { reason, detail: { experimentId: experiment.id } }, GATE);
}

/** Fails an experiment in which a part of one arm keeps failing to start, and voids the trials that lacked it. */
export async function stopAsUndelivered(tx: ProjectTransaction, experiment: Experiment): Promise<void> {
  const { tables } = tx;
  const failed = (await tables.pairs.from(experiment.id, 0)).flatMap((pair) => {
    const fewest = Math.min(...trialsOf(pair).map(({ measures }) => failuresIn(measures)));
    return trialsOf(pair).filter(({ measures }) => failuresIn(measures) > fewest);
  });
  const session = (await tables.sessions.ofTrial(failed[0]?.id ?? '')).at(-1);
  const causes = (session ? await tables.traces.all(session.id) : []).flatMap((event) =>
    event.type === 'artifact' && event.status === 'failed'
      ? `${event.artifact}: ${event.detail?.trim() || 'it failed'}`
      : [],
  );
  const reason = `A part of the change failed to start in ${formatCount(failed.length, 'trial')}.`;
  const error = `${reason} Those are void, and there is no verdict. Give the sandbox what it needs (agent.mounts, agent.env or agent.network, in pawl.yaml).\n${causes.join('\n').slice(0, SHOWN_CHARS)}`;
  await stopExperiment(tx, experiment, 'failed', error.trim());
  const ids = failed.map(({ id }) => id);
  await voidTrials(tx, ids, { reason, detail: { experimentId: experiment.id } }, GATE);
}

/** The last output of the grader or the agent, whichever failed. */
async function lastWordsOf(tables: Tables, trial: PairedTrial): Promise<string> {
  const session = (await tables.sessions.ofTrial(trial.id)).at(-1);
  if (!session?.result || !('criteria' in session.result)) return '';
  const task = JSON.stringify(trial.taskId);
  const grader = session.result.criteria.find(({ couldNotRun, timedOut }) => couldNotRun ?? timedOut);
  if (grader && trial.ending?.startsWith('grader_'))
    return `On the task ${task}, the criterion ${grader.id} printed:\n${grader.output.trim().slice(-SHOWN_CHARS)}`;
  const lines = (await tables.traces.last(session.id, LAST_EVENTS)).flatMap((event) => {
    if (event.type === 'output') return event.text.trim();
    if (event.type === 'model_error') return event.message;
    return event.type === 'stop' ? (event.detail ?? []) : [];
  });
  const last = lines.join('\n').slice(-SHOWN_CHARS);
  return `On the task ${task}, the agent ${last ? `ended with:\n${last}` : 'printed nothing.'}`;
}
