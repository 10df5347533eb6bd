import { agentDigest } from '#core/conditions';
import type { Split } from '#core/task';
import type { Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { TaskVersion } from '#store/tables/suites';
import type { TaskHistory } from '#store/tables/trials';

export async function tasksOfSplit(
  tables: Tables,
  { conditions }: Pick<Project, 'conditions'>,
  split: Split,
): Promise<TaskVersion[]> {
  return (await tables.suites.tasks(conditions.suiteDigest)).filter(({ task }) => task.spec.split === split);
}

/** A row for each task, in their order, of how the project's agent has done under one harness. */
export async function historyOf(
  tables: Tables,
  project: Project,
  harnessDigest: string,
  tasks: readonly TaskVersion[],
): Promise<TaskHistory[]> {
  const like = { projectId: project.id, agentDigest: agentDigest(project.conditions), harnessDigest };
  const rows = await tables.trials.history(
    like,
    tasks.map(({ digest }) => digest),
  );
  const byId = new Map(rows.map((row) => [row.taskId, row]));
  return tasks.map(
    ({ task }) => byId.get(task.id) ?? { taskId: task.id, trials: 0, passed: 0, meanCostUsd: null },
  );
}
