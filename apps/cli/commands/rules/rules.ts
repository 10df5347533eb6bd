import { someOf } from '#core/format';
import type { LoadedProject } from '#formats/project';
import { type Command, Option } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { type Block, toMarkdown } from '#core/audit/document';
import { shortId } from '#core/format';
import { act, type Result } from '../../command.js';
import { concurrencyOption, maxTrialsOption, maxUsdOption } from '../../options.js';
import { documentLines } from '../../output/document.js';
import { saveReport } from '../../output/reports.js';
import { reportBlocks, testBlocks } from '../../output/rules.js';
import type { Line } from '../../output/terminal.js';
import { type Scope, withSyncedProject } from '../../project.js';
import { type Effort, followRuleTest } from '../../runs.js';
import { lackingFiles } from '../harness/adopt.js';
import { addDraft } from './draft.js';
import { addPrune } from './prune.js';

interface ReportOptions {
  markdown?: string;
}

const markdownOption = (): Option => new Option('--markdown <file>', 'also write the report in Markdown');

export function addRules(program: Command): void {
  const group = program
    .command('rules')
    .description('which lines of the instructions the agent obeys, and which it needs');
  act(
    group
      .command('list', { isDefault: true })
      .description("the live instructions' rules, with how often real sessions kept each; it spends nothing")
      .addOption(markdownOption()),
    (options: ReportOptions) => withSyncedProject((scope, project) => list(scope, project, options)),
  );
  act(
    group
      .command('test')
      .description('find which rules work, are not needed, are ignored or backfire')
      .addOption(markdownOption())
      .addOption(concurrencyOption())
      .addOption(maxTrialsOption())
      .addOption(maxUsdOption()),
    (options: ReportOptions & Effort) => withSyncedProject((scope) => test(scope, options)),
  );
  addDraft(group);
  addPrune(group);
}

async function show(blocks: Block[], next: Line[], { markdown }: ReportOptions): Promise<Line[]> {
  await saveReport(markdown, toMarkdown(blocks));
  return [...documentLines(blocks), ...next];
}

async function list(
  scope: Scope,
  project: LoadedProject | undefined,
  options: ReportOptions,
): Promise<Result> {
  const { api, path } = scope;
  const report = await ok(api.GET('/projects/{name}/rules', { params: { path } }));
  const { rules, sessions, testId } = report;
  const { found = [] } = project ? await lackingFiles(scope, project) : {};
  const lacking = found.flatMap((one) => (one.payload.kind === 'instruction_file' ? one.path : []));
  const adoption =
    lacking.length === 0
      ? []
      : [
          `The harness lacks ${someOf(lacking)}, whose rules are not listed. To take them in: pawl harness adopt`,
        ];
  const json = { ...report, lacking };
  if (rules.length === 0)
    return {
      json,
      lines: [
        'The live harness has no instructions. To add yours: pawl compare AGENTS.md, or CLAUDE.md',
        ...adoption,
      ],
    };
  const isChecked = rules.some(({ check }) => check !== null);
  const next = [
    !isChecked && 'No rule has a check yet. To write some: pawl rules draft',
    sessions === 0 && 'There are no real sessions to look at yet. To take in past ones: pawl session import',
    isChecked && !testId && 'To find out which rules make a difference: pawl rules test',
  ].filter((line) => line !== false);
  return { json, lines: await show(reportBlocks(report), [...adoption, ...next], options) };
}

async function test(
  scope: Scope,
  { concurrency, maxTrials, maxUsd, ...options }: ReportOptions & Effort,
): Promise<Result> {
  const { api, path } = scope;
  const body = { concurrency, maxTrials, maxUsd };
  const result = await followRuleTest(
    scope,
    await ok(api.POST('/projects/{name}/rules/tests', { params: { path }, body })),
  );
  return {
    json: result,
    lines: await show(testBlocks(result), stepsAfter(result), options),
    isError: result.status !== 'finished' || !result.health.healthy,
  };
}

function stepsAfter({ id, rules, pairs, maxTrials }: Schemas['RuleTest']): Line[] {
  const any = (finding: Schemas['Rule']['finding']): boolean =>
    rules.some((rule) => rule.finding === finding);
  return [
    any('not_needed') && 'To write a shorter file, and test that it does no harm: pawl rules prune',
    any('ignored') && 'To have the ignored rules reworded and tested: pawl loop run',
    any('unclear') &&
      2 * pairs >= maxTrials - 1 &&
      `To settle more: pawl rules test --max-trials ${2 * maxTrials}`,
    `To read the trials: pawl trial list --experiment ${shortId(id)}`,
  ].filter((line) => line !== false);
}
