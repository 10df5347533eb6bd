import type { Command } from 'commander';
import { ok } from '#api/client/client';
import { budgetTable } from '#core/audit/document';
import { ConfigurationError } from '#core/errors';
import { formatCount, formatTime, formatUsage, shortId } from '#core/format';
import { loopEnding } from '#core/sentences/ending';
import { act, type Options, type Result } from '../command.js';
import { concurrencyOption, reasonOption, sinceOption } from '../options.js';
import { decisionLines, runLoop, runWindowGate, windowGateResult } from '../loop-run.js';
import { documentLines } from '../output/document.js';
import { simulatedMark } from '../output/experiment.js';
import { follow } from '../output/progress.js';
import { bold, dim, note, print, Styled, table } from '../output/terminal.js';
import { type Scope, withProject, withSyncedProject } from '../project.js';

interface RunOptions extends Options {
  apply?: boolean;
  concurrency: number;
}

export function addLoop(program: Command): void {
  act(
    program
      .command('propose')
      .description('have the proposer read the friction and file proposals; nothing is tried'),
    () => withSyncedProject(propose),
  );

  const group = program.command('loop').description('run, watch and freeze the autonomous loop');
  act(
    group
      .command('run')
      .description(
        'propose, screen and validate; trials are paid for, but nothing is activated without --apply',
      )
      .option('--apply', 'activate what passes, as far as its layer and the budgets allow')
      .addOption(concurrencyOption()),
    (options: RunOptions) => withSyncedProject((scope) => run(scope, options)),
  );
  act(group.command('status').description('its state, schedule, budgets and last decisions'), () =>
    withSyncedProject(status),
  );
  act(
    group
      .command('gate')
      .description(
        "test on fresh trials whether the live harness beats the one at the window's start; exits 0 for `pass`",
      )
      .addOption(sinceOption())
      .addOption(concurrencyOption()),
    ({ since, concurrency }: { since: string; concurrency: number }) =>
      withSyncedProject(async (scope) =>
        windowGateResult(await runWindowGate(scope, { since, concurrency })),
      ),
  );
  act(
    group.command('stop').description('end the run under way').addOption(reasonOption()),
    ({ reason }: { reason?: string }) =>
      withProject(async ({ api, path }) => {
        await ok(api.POST('/projects/{name}/loop/stop', { params: { path }, body: { reason } }));
        return { json: { stopped: true }, lines: ['No run of the loop is under way now.'] };
      }),
  );
  act(
    group
      .command('freeze')
      .description('let nothing activate, and the loop start no trial')
      .addOption(reasonOption()),
    ({ reason = 'No reason was given.' }: { reason?: string }) =>
      withProject(async ({ api, path }) => ({
        json: await ok(api.POST('/projects/{name}/freeze', { params: { path }, body: { reason } })),
        lines: [
          `${path.name} is frozen. Nothing activates until \`pawl loop unfreeze\`; rolling back still works, and so does work that an operator started.`,
        ],
      })),
  );
  act(
    group.command('unfreeze').description('lift a freeze').addOption(reasonOption()),
    ({ reason }: { reason?: string }) =>
      withProject(async ({ api, path }) => ({
        json: await ok(api.POST('/projects/{name}/unfreeze', { params: { path }, body: { reason } })),
        lines: [
          `${path.name} is not frozen. Paused experiments go on; a run of the loop that the freeze ended does not.`,
        ],
      })),
  );
}

async function run(scope: Scope, { apply = false, concurrency, json }: RunOptions): Promise<Result> {
  if (!apply) note('A dry run: trials are run and paid for, within the budgets, but nothing is activated.');
  const result = await runLoop(scope, { apply, concurrency }, json ? note : print);
  const { generation, frozenReason, simulated } = await ok(
    scope.api.GET('/projects/{name}', { params: { path: scope.path } }),
  );
  const ending = loopEnding(result, frozenReason !== null);
  const wouldApply = result.decisions.some(({ outcome }) => outcome === 'would_apply');
  return {
    json: { ...result, generation, frozenReason, simulated },
    lines: [
      `Generation ${generation} is live${frozenReason === null ? '' : ', and the project is frozen'}.`,
      ...(ending ? [ending] : []),
      ...(wouldApply && !simulated ? ['`pawl loop run --apply` acts on this evidence.'] : []),
    ],
    isError: result.status !== 'finished',
  };
}

async function status({ api, path, isOwn }: Scope): Promise<Result> {
  const state = await ok(api.GET('/projects/{name}/loop', { params: { path } }));
  const project = await ok(api.GET('/projects/{name}', { params: { path } }));
  const { frozenReason, nextRunAt, latest, budgets } = state;
  const ending = latest && loopEnding(latest, frozenReason !== null);
  const schedule = nextRunAt
    ? `Next run: ${formatTime(nextRunAt)}${isOwn ? ', if `pawl serve` is running then' : ''}.`
    : 'No run is scheduled.';
  return {
    json: state,
    lines: [
      frozenReason === null ? `Not frozen. ${schedule}` : new Styled('yellow', `Frozen: ${frozenReason}`),
      '',
      ...documentLines([budgetTable(budgets)]),
      '',
      latest
        ? bold(
            `The ${latest.applies ? '' : 'dry '}run of ${formatTime(latest.createdAt)} is ${latest.status}`,
          )
        : 'The loop has not run yet: pawl loop run',
      ...(latest?.decisions ?? []).flatMap((decision) => decisionLines(decision, project)),
      ...(ending ? [ending] : []),
    ],
  };
}

async function propose(scope: Scope): Promise<Result> {
  const { api, path } = scope;
  const { id } = await ok(api.POST('/projects/{name}/proposer-sessions', { params: { path } }));
  const session = await scope.working(id, 1, () =>
    follow(
      scope,
      () => ok(api.GET('/projects/{name}/sessions/{id}', { params: { path: { ...path, id } } })),
      ({ endedAt }) => ({ isDone: endedAt !== null, share: 0, text: 'Reading the friction, and proposing' }),
    ),
  );
  if (!session.proposals)
    throw new ConfigurationError(session.error ?? "The proposer's session was cancelled.");
  const { filed, dropped } = session.proposals;
  const proposals = await Promise.all(
    filed.map((one) =>
      ok(api.GET('/projects/{name}/modifications/{id}', { params: { path: { ...path, id: one } } })),
    ),
  );
  const rows = proposals.map((item) => [
    shortId(item.id),
    item.layer,
    item.source?.signal ?? '',
    item.description,
  ]);
  return {
    json: { sessionId: id, proposals, dropped, usage: session.usage, simulated: session.simulated },
    lines: [
      ...(rows.length > 0 ? table(['ID', 'Layer', 'Friction', 'Description'], rows) : []),
      ...dropped.map(({ description, reason }) => dim(`Dropped: ${description}. ${reason}`)),
      [
        `Filed ${formatCount(rows.length, 'proposal')} (${formatUsage(session.usage)}).`,
        simulatedMark(session),
      ],
      rows.length > 0
        ? 'Try them with `pawl loop run`, or one with `pawl modification validate ID`.'
        : 'It learns from real sessions and train trials: `pawl session import`, or `pawl eval solve all --split train`.',
    ],
  };
}
