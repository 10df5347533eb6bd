import { type Command, Option } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { withCommands } from '../output/remedies.js';
import { shortId } from '#core/format';
import { checkDeclared, namedCandidate } from '#formats/candidates/candidate';
import { type State, stateSchema } from '#core/harness/lifecycle';
import { checkSourceCommit } from '../agent-source.js';
import { act, type Result } from '../command.js';
import {
  concurrencyOption,
  goalOption,
  limitOption,
  maxTrialsOption,
  maxUsdOption,
  metricOption,
  reasonOption,
} from '../options.js';
import { liveCheckout } from '../live-harness.js';
import { experimentLines } from '../output/experiment.js';
import { auditTable } from '../output/record.js';
import { bold, diffLines, note, table } from '../output/terminal.js';
import { type Scope, withProject, withSyncedProject } from '../project.js';
import { type Effort, experimentResult, runExperiment } from '../runs.js';
import { type Aim, propose } from './compare/arms.js';

interface Decision {
  reason?: string;
  override?: boolean;
}

export function addModification(program: Command): void {
  const group = program.command('modification').description('propose, validate, apply and revert changes');

  act(
    group
      .command('add <paths...>')
      .description('propose one, and try nothing yet')
      .addOption(metricOption())
      .addOption(goalOption()),
    add,
  );
  act(
    group
      .command('list')
      .description('list them')
      .addOption(new Option('--state <state>').choices(stateSchema.options))
      .addOption(limitOption()),
    list,
  );
  act(group.command('show <id>').description('show its diff, evidence and history'), show);
  act(
    group
      .command('validate <id>')
      .description('run its experiment, or go on with it')
      .addOption(concurrencyOption().default(undefined))
      .addOption(maxTrialsOption())
      .addOption(maxUsdOption()),
    (id: string, effort: Partial<Effort>) =>
      withSyncedProject(async (scope) =>
        experimentResult(await runExperiment(scope, await detailOf(scope, id), effort)),
      ),
  );
  act(
    group
      .command('apply <id>')
      .description('make it active')
      .option('--override', 'without evidence that holds now; needs --reason')
      .addOption(reasonOption()),
    // Synced, so that an edit to the suite or the agent since the verdict is noticed.
    (id: string, { reason, override }: Decision) =>
      withSyncedProject((scope) => decide(scope, 'apply', id, { reason, override })),
  );
  const others = {
    approve: 'allow a change in layer E or G to be tried',
    reject: 'turn it down',
  };
  for (const [verb, description] of Object.entries(others) as [keyof typeof others, string][]) {
    act(
      group.command(`${verb} <id>`).description(description).addOption(reasonOption()),
      (id: string, { reason }: Decision) => withProject((scope) => decide(scope, verb, id, { reason })),
    );
  }
  act(
    group
      .command('revert <id>')
      .description('take an active one out')
      .option('--dry-run', 'only show what would change')
      .addOption(reasonOption()),
    (id: string, options: Decision & { dryRun?: boolean }) =>
      withProject((scope) => revert(scope, id, options)),
  );
}

async function revert(
  scope: Scope,
  id: string,
  { reason, dryRun }: Decision & { dryRun?: boolean },
): Promise<Result> {
  const params = { path: { ...scope.path, id } };
  const preview = await ok(scope.api.GET('/projects/{name}/modifications/{id}/revert', { params }));
  const lines = [bold('The harness would change like this:'), ...diffLines(preview.diff)];
  if (dryRun) return { json: preview, lines };
  note(...lines);
  return decide(scope, 'revert', id, { reason });
}

async function add(paths: string[], aim: Aim): Promise<Result> {
  await checkDeclared(paths);
  const { modification, replaces } = await withSyncedProject(async (scope) => {
    const filed = await propose(
      scope,
      await namedCandidate(paths, await liveCheckout(scope, paths), note),
      aim,
    );
    return { modification: filed, replaces: (await detailOf(scope, filed.id)).replaces };
  });
  const { id, layer, state, awaitsApproval } = modification;
  const next =
    state === 'proposed'
      ? [`Next: pawl modification ${awaitsApproval ? 'approve' : 'validate'} ${shortId(id)}`]
      : [];
  return {
    json: modification,
    lines: [
      `Modification ${id} is ${state}, in layer ${layer}.`,
      ...replaces.map((old) => `It takes the place of ${nameOf(old)}.`),
      ...next,
    ],
  };
}

function nameOf({ id, description }: Schemas['ModificationSummary']): string {
  return `${description} (${shortId(id)})`;
}

async function list({ state, limit }: { state?: State; limit: number }): Promise<Result> {
  const page = await withProject(({ api, path }) =>
    ok(api.GET('/projects/{name}/modifications', { params: { path, query: { state, limit } } })),
  );
  const rows = page.items.map((item) => [
    shortId(item.id),
    item.state,
    item.layer,
    item.kind,
    item.description,
  ]);
  return {
    json: page,
    lines:
      rows.length > 0
        ? table(['ID', 'State', 'Layer', 'Kind', 'Description'], rows)
        : ['No modifications. Try one with `pawl compare FILE`.'],
  };
}

function detailOf({ api, path }: Scope, id: string): Promise<Schemas['ModificationDetail']> {
  return ok(api.GET('/projects/{name}/modifications/{id}', { params: { path: { ...path, id } } }));
}

function show(given: string): Promise<Result> {
  return withProject(async (scope) => {
    const detail = await detailOf(scope, given);
    const id = detail.experimentId;
    const experiment =
      id &&
      (await ok(
        scope.api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...scope.path, id } } }),
      ));
    const facts = [
      ['ID', detail.id],
      ['State', detail.awaitsApproval ? 'proposed, awaiting approval' : detail.state],
      ['Layer', `${detail.layer} (${detail.kind})`],
      [
        'Proposed by',
        detail.proposedBy + (detail.sessionId ? `, in session ${shortId(detail.sessionId)}` : ''),
      ],
      ['Friction', detail.source ? `${detail.source.signal}: ${detail.source.summary}` : ''],
      ['Metric', detail.metric],
      ['Replaces', detail.replaces.map(nameOf).join(', ')],
      ['Part of', detail.partOfId ?? ''],
      ['Parent', detail.parentId ?? ''],
      ['Children', detail.children.map((child) => shortId(child.id)).join(', ')],
    ];
    return {
      json: { ...detail, experiment },
      lines: [
        bold(detail.description),
        ...table(
          [],
          facts.filter(([, value]) => value),
        ),
        '',
        ...diffLines(detail.diff),
        ...(experiment ? ['', ...experimentLines(experiment)] : []),
        ...(detail.state === 'validated' && detail.evidenceFault ? [withCommands(detail.evidenceFault)] : []),
        '',
        ...auditTable(detail.history),
      ],
    };
  });
}

async function decide(
  { api, path }: Scope,
  verb: 'apply' | 'approve' | 'reject' | 'revert',
  id: string,
  body: Decision,
): Promise<Result> {
  if (verb === 'approve' || body.override) await checkSourceCommit({ api, path }, id);
  const modification = await ok(
    api.POST(`/projects/{name}/modifications/{id}/${verb}`, { params: { path: { ...path, id } }, body }),
  );
  const { generation } = await ok(api.GET('/projects/{name}', { params: { path } }));
  const short = shortId(modification.id);
  const sentences = {
    apply: `is active, in generation ${generation}. To undo: pawl modification revert ${short}`,
    approve: `is approved. Next: pawl modification validate ${short}`,
    reject: 'is rejected.',
    revert: `is retired. Generation ${generation} is live.`,
  };
  return { json: { ...modification, generation }, lines: [`Modification ${short} ${sentences[verb]}`] };
}
