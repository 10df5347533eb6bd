import { type Command, Option } from 'commander';
import { ok } from '#api/client/client';
import { ConfigurationError } from '#core/errors';
import { formatCount, formatRate, formatUsage, shortId } from '#core/format';
import { batchEnding, estimateText, TASK_FAULTS } from '#core/sentences/batch';
import { usageCharged } from '#core/sentences/outcome';
import { type Split, splitSchema } from '#core/tasks/task';
import type { CheckFinding } from '#core/tasks/task-check';
import { loadTaskFolder } from '#formats/suite';
import { act, type Result } from '../command.js';
import { concurrencyOption, wholeNumber } from '../options.js';
import { simulatedMark } from '../output/experiment.js';
import { extremeLines } from '../output/extremes.js';
import { dim, note, oneLine, Styled, table } from '../output/terminal.js';
import { loadCurrentProject, type Scope, withSyncedProject } from '../project.js';
import { type BatchRequest, runBatch } from '../runs.js';
import { uploadBlobs } from '../upload.js';
import { addEvalSources } from './eval-sources.js';
import { addReplay } from './sessions/replay.js';
import { showTrial } from './trial.js';

interface BatchOptions {
  split?: Split;
  repeat: number;
  concurrency: number;
  generation?: number;
}

export function addEval(program: Command): void {
  const group = program.command('eval').description('list, check and run the suite');
  const batchCommand = (name: string, description: string, repeat: number): Command =>
    group
      .command(`${name} [tasks...]`)
      .description(description)
      .addOption(new Option('--split <split>', 'only this split').choices(splitSchema.options))
      .option('--repeat <n>', 'runs of each task', wholeNumber(1, 100_000), repeat)
      .addOption(concurrencyOption());

  act(group.command('list').description('list the tasks'), list);
  act(
    batchCommand('check', 'prove that each task fails as it starts and passes with its solution', 3),
    (tasks: string[], options: BatchOptions) => withSyncedProject((scope) => check(scope, tasks, options)),
  );
  act(
    group.command('run <task>').description('run the agent on one task, and show the trial'),
    (task: string) => withSyncedProject((scope) => runOne(scope, task)),
  );
  act(
    batchCommand('solve', 'run the agent on these tasks, or on `all`', 1).option(
      '--generation <n>',
      'under an earlier harness',
      wholeNumber(1, 2 ** 31),
    ),
    (ids: string[], { split, repeat, concurrency, generation }: BatchOptions) =>
      withSyncedProject(async (scope) => {
        await noteEstimate(scope, { task: selected(ids), split }, repeat);
        return solve(scope, { tasks: selected(ids), split, repeat, concurrency, generation });
      }),
  );
  act(
    group
      .command('probe <folder>')
      .description('run the agent on a task that is in no suite')
      .option('--repeat <n>', 'runs of it', wholeNumber(1, 100_000), 1)
      .option('--generation <n>', 'under an earlier harness', wholeNumber(1, 2 ** 31))
      .addOption(concurrencyOption()),
    probe,
  );
  addEvalSources(group);
  addReplay(group);
}

function selected(tasks: string[]): string[] | undefined {
  return tasks.length === 0 || tasks.join() === 'all' ? undefined : tasks;
}

async function list(): Promise<Result> {
  const { tasks } = (await loadCurrentProject()).registration;
  const items = tasks.map(({ id, spec }) => ({
    id,
    split: spec.split,
    isReplay: Boolean(spec.replay),
    prompt: spec.prompt,
  }));
  const counts = splitSchema.options.map(
    (split) => `${items.filter((item) => item.split === split).length} ${split}`,
  );
  return {
    json: { items },
    lines: [
      ...table(
        ['Task', 'Split', 'Prompt'],
        items.map(({ id, split, isReplay, prompt }) => [
          id,
          isReplay ? `${split}, replay` : split,
          oneLine(prompt, 70),
        ]),
      ),
      dim(`${formatCount(items.length, 'task')}: ${counts.join(', ')}.`),
    ],
  };
}

async function check(
  scope: Scope,
  ids: string[],
  { split, repeat, concurrency }: BatchOptions,
): Promise<Result> {
  const batch = await runBatch(scope, { purpose: 'check', tasks: selected(ids), split, repeat, concurrency });
  const tasks = [];
  for (const {
    taskId,
    trials,
    passed,
    check: { finding, start } = { finding: 'not_run' as const, start: null },
  } of batch.tasks) {
    const message =
      finding === 'ok'
        ? null
        : `${TASK_FAULTS[finding]}${await evidenceOf(scope, batch.id, taskId, finding)}`;
    tasks.push({ id: taskId, finding, message, start, solution: { trials, passed } });
  }
  const faulty = tasks.filter(({ finding }) => finding !== 'ok');
  return {
    json: { id: batch.id, ok: faulty.length === 0, tasks },
    lines: [
      ...faulty.map(({ id, finding, message }) => [new Styled('red', finding), ` ${id}: ${message}`]),
      `${tasks.length - faulty.length} of ${formatCount(tasks.length, 'task')} failed at the start and passed with the solution, ${formatCount(repeat, 'time')} each.`,
      ...(batch.status === 'finished' ? [] : batchEnding(batch)),
    ],
    isNegative: faulty.length > 0,
    isError: batch.status !== 'finished',
  };
}

/** Why a trial could not run, or where to see the one at fault. */
async function evidenceOf(
  { api, path }: Scope,
  batchId: string,
  taskId: string,
  finding: CheckFinding,
): Promise<string> {
  const { items } = await ok(
    api.GET('/projects/{name}/trials', { params: { path, query: { batchId, taskId, limit: 1000 } } }),
  );
  const odd = items.find(({ mode, passed }) =>
    finding === 'not_run' ? passed === null : passed === (mode === 'start'),
  );
  if (!odd) return '';
  if (finding !== 'not_run') return ` See: pawl trial show ${shortId(odd.id)}`;
  const { sessions } = await ok(
    api.GET('/projects/{name}/trials/{id}', { params: { path: { ...path, id: odd.id } } }),
  );
  return ` ${sessions.at(-1)?.error ?? ''}`;
}

async function noteEstimate(
  { api, path }: Scope,
  query: { task?: string[]; split?: Split },
  repeat: number,
): Promise<void> {
  const { data } = await api.GET('/projects/{name}/batches/estimate', { params: { path, query } });
  // If there is none, starting the batch gives the clearer error.
  if (data) note(`Starting ${estimateText(data, repeat)}`);
}

async function runOne(scope: Scope, task: string): Promise<Result> {
  await noteEstimate(scope, { task: [task] }, 1);
  const { id: batchId, error } = await runBatch(scope, { tasks: [task], concurrency: 1 });
  const { items } = await ok(
    scope.api.GET('/projects/{name}/trials', { params: { path: scope.path, query: { batchId } } }),
  );
  if (error || !items[0]) throw new ConfigurationError(error ?? 'The trial did not run.');
  const { passed, ...result } = await showTrial(scope, items[0].id);
  return { ...result, isNegative: passed === false, isError: passed === null };
}

async function probe(folder: string, { repeat, concurrency, generation }: BatchOptions): Promise<Result> {
  const { task, blobs } = await loadTaskFolder(folder, process.cwd());
  return withSyncedProject(async (scope) => {
    await uploadBlobs(scope.api, blobs);
    return solve(scope, { purpose: 'probe', offSuite: [task], repeat, concurrency, generation });
  });
}

async function solve(scope: Scope, request: BatchRequest): Promise<Result> {
  const batch = await runBatch(scope, request);
  if (batch.error) throw new ConfigurationError(batch.error);
  const { trials, passed, planned } = batch;
  return {
    json: batch,
    lines: [
      ...table(
        ['Task', 'Passed'],
        batch.tasks.map((task) => [task.taskId, `${task.passed} of ${task.trials}`]),
      ),
      [
        `${passed} of ${formatCount(trials, 'trial')} passed${trials > 0 ? ` (${formatRate(passed / trials)})` : ''}, under generation ${batch.generation}.`,
        simulatedMark(batch),
      ],
      ...batchEnding(batch),
      ...(trials < planned ? [`To see them: pawl trial list --batch ${shortId(batch.id)}`] : []),
      ...extremeLines(batch.tasks),
      dim(`Batch ${shortId(batch.id)}: ${formatUsage(usageCharged(batch))}.`),
    ],
    isError: trials < planned,
  };
}
