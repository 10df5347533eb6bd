import { digestOf } from '#core/digest';
import { monitorDesign } from '#core/gate/monitor';
import type { Experiment, Project } from '#store/rows';
import type { Tables } from '#store/store';
import { beginExperiment } from '../experiments/begin.js';
import { armOf, designOf, generationNames, type Question } from '../experiments/question.js';
import { tasksOfSplit } from '../experiments/tasks.js';
import { type Checkpoint, checkpoint, liveHarness } from '../live-harness.js';
import type { ProjectTransaction } from '../transaction.js';

/** The monitor covers a single change. Small losses add up only from the second on. */
const CHANGES_PER_TEST = 2;

/**
 * A change admitted on a check, on cost or as harmless may lose a little success, and many such can lose a lot.
 * So after every second one, the live generation is tested against the last that was proven on success.
 * Gives that test while it runs, and otherwise null.
 */
export async function testForDrift(tx: ProjectTransaction, concurrency: number): Promise<Experiment | null> {
  const { tables, project } = tx;
  const { proven, changes } = await lastProven(tables, project);
  const { harness } = await liveHarness(tables, project);
  const tasks = await tasksOfSplit(tables, project, 'holdout');
  if (changes < CHANGES_PER_TEST || harness.digest === proven.harness.digest || tasks.length === 0)
    return null;

  const { number } = proven.generation;
  const question: Question = {
    purpose: 'monitor',
    description: `All changes since generation ${number}`,
    modificationId: null,
    baseline: armOf(project, proven.harness),
    candidate: armOf(project, harness),
    harnessNames: generationNames(number, project.generation),
    metric: 'objective_success',
    goal: 'no_harm',
    tasks,
    evidenceKey: digestOf(['drift', number, Math.floor(changes / CHANGES_PER_TEST)]),
  };
  const earlier = await tables.experiments.latestWithKey(project.id, question.evidenceKey);
  if (earlier?.status === 'running') return earlier;
  if (earlier?.status === 'finished' && earlier.reading.health.healthy && !earlier.voidReason) return null;
  const { monitorDrop: drop, monitorTrials: maxTrials } = project.conditions.policy.loop;
  const design = monitorDesign({ ...designOf(project, question), drop, maxTrials });
  const isSame =
    earlier &&
    digestOf([earlier.generation, earlier.conditions]) === digestOf([project.generation, project.conditions]);
  return beginExperiment(tx, question, { design, concurrency }, isSame ? earlier : null);
}

/** The first generation counts as proven: it is what the operator began with. */
async function lastProven(
  tables: Tables,
  project: Project,
): Promise<{ proven: Checkpoint; changes: number }> {
  let changes = 0;
  for (let number = project.generation; ; number--) {
    const proven = await checkpoint(tables, project, number);
    if (number === 1) return { proven, changes };
    if (proven.generation.cause !== 'apply') continue;
    const experimentId = proven.modifications.at(-1)?.experimentId;
    const evidence = experimentId ? await tables.experiments.get(experimentId) : null;
    const isOnSuccess =
      evidence?.design.primary === 'objective_success' && evidence.reading.verdict === 'improved';
    if (isOnSuccess && !evidence.voidReason) return { proven, changes };
    changes++;
  }
}
