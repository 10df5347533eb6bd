import type { Command } from 'commander';
import { allPages, ok, type Schemas } from '#api/client/client';
import { formatUsage, shortId } from '#core/format';
import { act, limitOption, type Result } from '../command.js';
import { simulatedMark } from '../output/experiment.js';
import { bold, dim, type Span, table } from '../output/terminal.js';
import { eventLines, gradeLines, passMark } from '../output/trace.js';
import { type Scope, withProject } from '../project.js';

interface ListOptions {
  experiment?: string;
  batch?: string;
  task?: string;
  failed?: boolean;
  limit: number;
}

export function addTrial(program: Command): void {
  const group = program.command('trial').description("look at trials: trace, diff and graders' output");
  act(
    group
      .command('list')
      .description('list them')
      .option('--experiment <id>', 'only those that this experiment ran')
      .option('--batch <id>', "only this batch's")
      .option('--task <id>', "only this task's")
      .option('--failed', 'only those that failed')
      .addOption(limitOption()),
    (options: ListOptions) => withProject((scope) => list(scope, options)),
  );
  act(group.command('show <id>').description('show one'), (id: string) =>
    withProject((scope) => showTrial(scope, id)),
  );
}

function resultOf({ passed, status }: Schemas['Trial']): Span {
  return passed === null ? status : passMark(passed);
}

async function list(
  { api, path }: Scope,
  { experiment: experimentId, batch: batchId, task, failed, limit }: ListOptions,
): Promise<Result> {
  const experiment = experimentId
    ? await ok(
        api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...path, id: experimentId } } }),
      )
    : undefined;
  const batch = batchId
    ? await ok(api.GET('/projects/{name}/batches/{id}', { params: { path: { ...path, id: batchId } } }))
    : undefined;
  const query = {
    experimentId: experiment?.id,
    batchId: batch?.id,
    taskId: task,
    passed: failed ? 'false' : undefined,
    limit,
  };
  const page = await ok(api.GET('/projects/{name}/trials', { params: { path, query } }));
  const under = ({ mode, harnessDigest }: Schemas['Trial']): string => {
    if (experiment) return harnessDigest === experiment.baselineDigest ? 'baseline' : 'candidate';
    return mode === 'agent' ? `harness ${shortId(harnessDigest)}` : mode;
  };
  const rows = page.items.map((trial) => [
    shortId(trial.id),
    resultOf(trial),
    under(trial),
    trial.taskId + (trial.simulated ? ' [simulated]' : ''),
  ]);
  return {
    json: page,
    lines:
      rows.length > 0
        ? [...table(['ID', 'Result', 'Under', 'Task'], rows), dim('To see one: pawl trial show ID')]
        : ['No trials.'],
  };
}

export async function traceOf({ api, path }: Scope, id: string): Promise<Schemas['TimedEvent'][]> {
  return allPages((query) =>
    ok(api.GET('/projects/{name}/sessions/{id}/events', { params: { path: { ...path, id }, query } })),
  );
}

export async function showTrial(scope: Scope, id: string): Promise<Result & { passed: boolean | null }> {
  const trial = await ok(
    scope.api.GET('/projects/{name}/trials/{id}', { params: { path: { ...scope.path, id } } }),
  );
  const last = trial.sessions.at(-1);
  const events = last ? await traceOf(scope, last.id) : [];
  return {
    passed: trial.passed,
    json: { ...trial, events },
    lines: [
      ...events.flatMap(({ event }) => eventLines(event)),
      ...(last?.grade ? gradeLines(last.grade) : []),
      ...trial.sessions.flatMap(({ error }, at) =>
        error ? [`Attempt ${at + 1} was not scored: ${error}`] : [],
      ),
      '',
      [
        bold(trial.taskId),
        ' ',
        resultOf(trial),
        simulatedMark(trial),
        dim(` (trial ${shortId(trial.id)}; ${formatUsage(last?.usage ?? null)})`),
      ],
    ],
  };
}
