import type { Command } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { checkSchema } from '#core/checks/check';
import { ConfigurationError, InvalidInputError } from '#core/errors';
import { formatCount, formatUsage } from '#core/format';
import type { DraftFlag } from '#core/rules/drafting/flags';
import { addDrafts, dismissedIds, keepDrafts, readDraftFile } from '#formats/draft-checks';
import { shownPath } from '#formats/text-file';
import { act, type Result } from '../../command.js';
import { simulatedMark } from '../../output/experiment.js';
import { follow } from '../../output/progress.js';
import { dim, type Line, oneLine, table } from '../../output/terminal.js';
import { loadCurrentProject, type Scope, withSyncedProject } from '../../project.js';

type Drafting = Schemas['Drafting'];
type Draft = Drafting['drafts'][number];

const FLAGS: Record<DraftFlag, string> = {
  untried: 'not tried',
  never_applies: 'never applies',
  never_fails: 'never fails',
  always_fails: 'always fails',
};

export function addDraft(group: Command): void {
  act(
    group
      .command('draft')
      .summary('write checks for you to read')
      .description(
        'Draft checks for the rules that have none, in checks.draft.yaml. None is in force until you keep it.',
      )
      .option('--ask-model', 'have a model draft for the rules that no pattern fits; only this spends'),
    ({ askModel }: { askModel?: boolean }) =>
      withSyncedProject((scope, project) => {
        if (!project)
          throw new InvalidInputError("Drafts are written into the suite's folder, so unset PAWL_PROJECT.");
        return draftChecks(scope, project.suiteDir, askModel === true);
      }),
  );
  act(
    group
      .command('keep')
      .argument('[ids...]', 'drafts in checks.draft.yaml')
      .description("move drafts to the suite's checks.yaml")
      .option('--all', 'every draft in the file'),
    keep,
  );
}

async function askTheModel(scope: Scope): Promise<Schemas['Session']> {
  const { api, path } = scope;
  const { id } = await ok(api.POST('/projects/{name}/rules/drafter-sessions', { params: { path } }));
  const session = await scope.working(id, 1, () =>
    follow(
      scope,
      () => ok(api.GET('/projects/{name}/sessions/{id}', { params: { path: { ...path, id } } })),
      ({ endedAt }) => ({ isDone: endedAt !== null, share: 0, text: 'Drafting checks' }),
    ),
  );
  if (!session.drafted) throw new ConfigurationError(session.error ?? "The drafter's session was cancelled.");
  return session;
}

function flagText({ flag, check, ruleIds }: Draft): string {
  if (check.rule !== undefined && ruleIds.length === 0) return 'quotes no rule';
  if (flag === 'untried' && check.kind === 'rubric') return 'needs the judge';
  return flag ? FLAGS[flag] : '';
}

function noteOn(one: Draft, { sessions, simulated }: Drafting): string {
  const { by, counts, flag } = one;
  if (flag === 'untried')
    return `by a ${by}. Not tried: ${one.check.kind === 'rubric' ? 'it needs the judge, which costs a call for each session' : 'no stored session shows it'}.`;
  const tried = `${formatCount(sessions, 'stored session')}${simulated > 0 ? ` (${simulated} simulated)` : ''}`;
  return `by a ${by}. Of ${tried}, ${counts.kept} kept it and ${counts.broken} broke it.${flag ? ` Look closely: it ${FLAGS[flag]}.` : ''}`;
}

export async function draftChecks(scope: Scope, suiteDir: string, asksModel: boolean): Promise<Result> {
  const own = await readDraftFile(suiteDir);
  const body = { drafts: own.checks, dismissed: dismissedIds(own) };
  const request = (): Promise<Drafting> =>
    ok(scope.api.POST('/projects/{name}/rules/drafts', { params: { path: scope.path }, body }));
  const free = await request();
  const session = asksModel && free.unasked > 0 ? await askTheModel(scope) : undefined;
  const drafting = session ? await request() : free;
  const { drafts, sessions, simulated, rules, unasked } = drafting;
  const fresh = drafts.filter(({ by }) => by !== 'operator');
  await addDrafts(
    suiteDir,
    fresh.map((one) => ({ check: checkSchema.parse(one.check), note: noteOn(one, drafting) })),
  );

  const file = shownPath(own.file);
  const rows = drafts.map((one) => [
    one.check.id,
    oneLine(one.check.rule ?? '', 50),
    String(one.counts.kept),
    String(one.counts.broken),
    flagText(one),
  ]);
  const lines: (Line | false | undefined)[] = [
    ...(rows.length > 0 ? table(['Draft', 'Rule', 'Kept', 'Broken', ''], rows) : []),
    rows.length > 0 &&
      dim(
        `Tried on ${formatCount(sessions, 'stored session')}${simulated > 0 ? `, ${simulated} of them simulated` : ''}.`,
      ),
    ...(session?.drafted?.problems ?? []).map((problem) => dim(oneLine(problem, 200))),
    session && [
      `The model read ${formatCount(session.drafted?.asked.length ?? 0, 'rule')} (${formatUsage(session.usage)}).`,
      simulatedMark(session),
    ],
    rules === 0
      ? 'The live harness has no instructions, so there is nothing to draft.'
      : fresh.length > 0
        ? `Wrote ${formatCount(fresh.length, 'draft')} to ${file}.`
        : (rows.length > 0 || unasked === 0) && 'There is no new draft.',
    rows.length > 0 && `None is in force. Read ${file}, then: pawl rules keep ID..., or --all`,
    rows.length > 0 && sessions === 0 && 'To try them on your past sessions: pawl session import',
    unasked > 0 &&
      `No pattern can check ${unasked} of ${formatCount(rules, 'rule')}. To have a model write checks, at a cost: pawl rules draft --ask-model`,
  ];
  return {
    json: { ...drafting, file, written: fresh.map(({ check }) => check.id), session: session ?? null },
    lines: lines.filter((line) => line !== false && line !== undefined),
  };
}

async function keep(ids: string[], { all = false }: { all?: boolean }): Promise<Result> {
  if (all === ids.length > 0)
    throw new InvalidInputError('Name the drafts to keep, or give --all, but not both.');
  const { file, kept, left } = await keepDrafts((await loadCurrentProject()).suiteDir, all ? 'all' : ids);
  return {
    json: { file: shownPath(file), kept, left },
    lines: [
      `Moved ${formatCount(kept.length, 'check')} to ${shownPath(file)}, and left ${formatCount(left, 'draft')}.`,
      'To see how often sessions kept each rule: pawl rules',
    ],
  };
}
