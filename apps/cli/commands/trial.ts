import type { Command } from 'commander';
import { allPages, ok, type Schemas } from '#api/client/client';
import { formatCount, formatUsage, shortId } from '#core/format';
import { trialEnding, trialOutcome } from '#core/sentences/ending';
import { act, type Result } from '../command.js';
import { limitOption, reasonOption } from '../options.js';
import { checkLines } from '../output/checks.js';
import { simulatedMark } from '../output/experiment.js';
import { bold, dim, type Span, table } from '../output/terminal.js';
import { eventLines, gradeLines, passMark } from '../output/trace.js';
import { type Scope, withProject } from '../project.js';

interface Selection {
  experiment?: string;
  batch?: string;
  task?: string;
}

interface VoidOptions extends Selection {
  since?: string;
  until?: string;
  reason: string;
}

interface ListOptions extends Selection {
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
  act(
    group
      .command('void')
      .summary('take the trials of a broken set-up out of the evidence')
      .description(
        'Void the trials that match every option. A verdict that counted one is undone; nothing is deleted.',
      )
      .option('--since <time>', 'those that ran after this: such as 3h or 2026-03-01T14:00:00Z')
      .option('--until <time>', 'those that ran before this')
      .option('--experiment <id>', "this experiment's")
      .option('--batch <id>', "this batch's")
      .option('--task <id>', "this task's")
      .addOption(reasonOption().makeOptionMandatory()),
    (options: VoidOptions) => withProject((scope) => voidTrials(scope, options)),
  );
}

function resultOf(trial: Schemas['Trial']): Span {
  const outcome = trialOutcome(trial);
  return outcome === 'passed' || outcome === 'failed'
    ? passMark(outcome === 'passed')
    : outcome.replaceAll('_', ' ');
}

/** Resolves the experiment and batch that the options name, possibly by short ids. */
async function runsNamed(
  { api, path }: Scope,
  { experiment: experimentId, batch: batchId }: Selection,
): Promise<{ experiment?: Schemas['Experiment']; batch?: Schemas['Batch'] }> {
  const experiment = experimentId
    ? await ok(
        api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...path, id: experimentId } } }),
      )
    : undefined;
  const batch = batchId
    ? await ok(api.GET('/projects/{name}/batches/{id}', { params: { path: { ...path, id: batchId } } }))
    : undefined;
  return { experiment, batch };
}

async function voidTrials(
  scope: Scope,
  { task, since, until, reason, ...runs }: VoidOptions,
): Promise<Result> {
  const { experiment, batch } = await runsNamed(scope, runs);
  const body = { experimentId: experiment?.id, batchId: batch?.id, taskId: task, since, until, reason };
  const voided = await ok(
    scope.api.POST('/projects/{name}/trials/void', { params: { path: scope.path }, body }),
  );
  return {
    json: voided,
    lines: [
      `Voided ${formatCount(voided.trials, 'trial')}, and with them ${formatCount(voided.experimentIds.length, 'experiment')}.`,
      ...voided.reopenedIds
        .map(shortId)
        .map((id) => `Proposed again. To test it: pawl modification validate ${id}`),
      ...voided.activeIds
        .map(shortId)
        .map((id) => `Still active, on void evidence. To take it out: pawl modification revert ${id}`),
    ],
  };
}

async function list(scope: Scope, { task, failed, limit, ...runs }: ListOptions): Promise<Result> {
  const { api, path } = scope;
  const { experiment, batch } = await runsNamed(scope, runs);
  const query = {
    experimentId: experiment?.id,
    batchId: batch?.id,
    taskId: task,
    passed: failed ? 'false' : undefined,
    limit,
  };
  const page = await ok(api.GET('/projects/{name}/trials', { params: { path, query } }));
  const under = ({ mode, arm, harnessDigest }: Schemas['Trial']): string => {
    if (experiment && arm) return arm;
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
  const ending = trialEnding(trial);
  return {
    passed: trial.passed,
    json: { ...trial, events },
    lines: [
      ...events.flatMap(({ event }) => eventLines(event)),
      ...(last?.grade ? gradeLines(last.grade) : []),
      ...checkLines(last?.checks ?? []),
      ...trial.sessions.flatMap(({ error }, at) =>
        error ? [`Attempt ${at + 1} was not scored: ${error}`] : [],
      ),
      ...(ending ? [ending] : []),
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
