import { allPages, ok, type Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { type Extreme, extremeOf } from '#core/tasks/extremes';
import type { Tally } from '#core/tasks/task-check';
import type { Scope } from '../project.js';
import type { Line } from './terminal.js';

const NAMED_TASKS = 5;

/** Points out the tasks that no trial passed, and those that every trial did. */
export function extremeLines(tasks: readonly (Tally & { taskId: string })[]): Line[] {
  const sentence = (extreme: Extreme, who: string, advice: string): Line[] => {
    const ids = tasks.filter((task) => extremeOf(task) === extreme).map(({ taskId }) => taskId);
    const more = ids.length > NAMED_TASKS ? `, and ${ids.length - NAMED_TASKS} more` : '';
    return ids.length > 0
      ? [
          `${who} passed ${formatCount(ids.length, 'task')}: ${ids.slice(0, NAMED_TASKS).join(', ')}${more}. ${advice}`,
        ]
      : [];
  };
  return [
    ...sentence('nobody_passes', 'No trial', 'To see whether a prompt is unfair: pawl eval review TASK'),
    ...sentence('everybody_passes', 'Every trial', 'Such a task can show a loss, but no gain in success.'),
  ];
}

/** Over both arms. Nothing for an experiment that is simulated, or decides on something other than success. */
export async function extremesIn(
  { api, path }: Scope,
  { id, primary, status, simulated }: Schemas['Experiment'],
): Promise<Line[]> {
  if (simulated || status !== 'finished' || primary !== 'objective_success') return [];
  // A role that may not read the pairs is told nothing.
  const pairs = await allPages((query) =>
    ok(api.GET('/projects/{name}/experiments/{id}/pairs', { params: { path: { ...path, id }, query } })),
  ).catch(() => []);
  const tallies = new Map<string, Tally & { taskId: string }>();
  for (const { taskId, baseline, candidate } of pairs) {
    const tally = tallies.get(taskId) ?? { taskId, trials: 0, passed: 0 };
    for (const { passed } of [baseline, candidate]) {
      tally.trials += Number(passed !== null);
      tally.passed += Number(passed === true);
    }
    tallies.set(taskId, tally);
  }
  return extremeLines([...tallies.values()]);
}
