import path from 'node:path';
import { describeAgent, isSimulated } from '#core/agents/config';
import { messageOf } from '#core/errors';
import { formatCount, formatUsd } from '#core/format';
import { composeHarness } from '#core/harness/harness';
import { priceOf } from '#core/money/price-list';
import { costOf } from '#core/money/prices';
import { fingerprintOf } from '#core/payloads/payload';
import { type Rule, rulesIn } from '#core/rules/rules';
import { sizeText } from '#core/sentences/rule';
import type { HarnessFiles } from '#formats/harness/read';
import type { LoadedProject } from '#formats/project';
import { shownPath } from '#formats/text-file';
import { checkAgent } from '#runner/check-agent';
import { bold, type Line } from '../../output/terminal.js';
import { aliasLine } from '../../own-command.js';

/** A session on a real task, for the first estimate only: so many calls, of this size on average. */
const TYPICAL_CALLS = 30;
const TYPICAL_CALL = { inputTokens: 100, outputTokens: 300, cacheReadTokens: 30_000, cacheWriteTokens: 1500 };
/** The trials that each kind of question usually takes; docs/guides/cost.md has more. */
const RULE_TEST_TRIALS = [60, 120] as const;
const COMPARISON_TRIALS = [100, 300] as const;

/** What `pawl init` found in a repository. */
export interface Found {
  project: LoadedProject;
  /** The agent's files as they are committed, and as they are now. */
  initial: HarnessFiles;
  present: HarnessFiles;
  /** Why some of the set-up can't be part of a trial. */
  skipped: string[];
  sessions: number;
}

interface Progress {
  hasImported: boolean;
  hasTasks: boolean;
  /** The file to compare where the agent has none. */
  fallback: string;
}

type Row = readonly [string, string];

function section(title: string, rows: readonly (Row | false)[], width: number): Line[] {
  const shown = rows.filter((row) => row !== false);
  return [bold(title), ...shown.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`)];
}

/** A folder with many files is named once, with their number. */
function byFolder(files: readonly string[]): string[] {
  const folderOf = (file: string): string => file.split('/').slice(0, 2).join('/');
  return [...new Set(files.map(folderOf))].flatMap((folder) => {
    const inside = files.filter((file) => folderOf(file) === folder);
    return inside.length > 3 ? `${folder} (${inside.length})` : inside;
  });
}

function rulesOf({ found }: HarnessFiles): Rule[] {
  return rulesIn(composeHarness(found.map(({ payload }) => payload)));
}

export function findingLines({ project, initial, skipped, sessions }: Found): Line[] {
  const files = byFolder(initial.found.map((one) => one.path));
  const rules = rulesOf(initial);
  return section(
    'Found',
    [
      ['Agent:', describeAgent(project.registration.agent)],
      ['Generation 1:', files.join(', ') || 'the base; HEAD has no instructions or skills'],
      rules.length > 0 && ['Instructions:', sizeText(rules)],
      ['Past sessions:', sessions > 0 ? String(sessions) : 'none of Claude Code or Codex in this repository'],
      ...skipped.map((reason): Row => ['Left out:', reason]),
    ],
    14,
  );
}

/** What a trial is likely to cost, if Pawl can price it, and what stands in its way. */
function trialCost({ registration: { agent, policy } }: LoadedProject): { usd?: number; notes: string[] } {
  if (isSimulated(agent))
    return { notes: ['The model is simulated, so trials cost nothing, and show nothing about real models.'] };
  if (agent.kind === 'command')
    return { notes: ["Each trial is a whole session of your agent, whose spend Pawl can't see."] };
  const price = priceOf(agent, policy.prices);
  const usd = TYPICAL_CALLS * costOf(TYPICAL_CALL, price);
  const notes = [
    `Each trial is a whole session. At ${price.isAssumed ? 'the dearest price' : "this model's price"}, one of ${TYPICAL_CALLS} calls costs about ${formatUsd(usd)}, and yours may differ a lot.`,
    `A question stops at ${formatUsd(policy.budgets.validation.usd)}, or at --max-usd. A cheaper model in pawl.yaml buys more trials.`,
  ];
  try {
    checkAgent(agent, process.env);
  } catch (error) {
    notes.push(messageOf(error));
  }
  return { usd, notes };
}

export async function stepLines(
  found: Found,
  { hasImported, hasTasks, fallback }: Progress,
): Promise<Line[]> {
  const { project, initial, present, sessions } = found;
  const known = new Set(initial.found.map(({ payload }) => fingerprintOf(payload)));
  const edited = present.found.find(({ payload }) => !known.has(fingerprintOf(payload)));
  const subject = edited ?? present.found[0];
  const file = subject ? shownPath(path.join(project.root, subject.path)) : fallback;
  const question = edited
    ? 'does your uncommitted edit help?'
    : `${subject ? 'after an edit: ' : ''}does it help?`;
  const hasRules = rulesOf(initial).length > 0;
  const mayImport = sessions > 0 && !hasImported;
  const { usd, notes } = trialCost(project);
  const cost = ([low, high]: readonly [number, number]): string =>
    `${low} to ${high} trials${usd ? `, about $${Math.round(low * usd)} to $${Math.round(high * usd)}` : ''}`;
  const alias = await aliasLine(process.env);
  const width = Math.max(21, `pawl compare ${file}`.length);
  return [
    ...(alias ? ['', `\`pawl\` is not on your PATH. For this shell: ${alias}`] : []),
    '',
    ...section(
      'Next, for free',
      [
        mayImport && [
          'pawl session import',
          `take in your ${formatCount(sessions, 'session')}, with secrets redacted`,
        ],
        mayImport && ['pawl session mistakes', 'what goes wrong in them, again and again'],
        hasRules &&
          !hasImported && [
            'pawl rules draft',
            `write checks for your rules${sessions > 0 ? ', and see which your sessions kept' : ''}`,
          ],
        !hasTasks &&
          project.repository !== undefined && [
            'pawl eval mine',
            'make tasks from the history, in some minutes; then delete the example task',
          ],
        ['pawl doctor', 'start the agent and a grader once, against a simulated model'],
      ],
      width,
    ),
    '',
    ...section(
      'Then, with trials',
      [
        hasRules && ['pawl rules test', `which checked rules have an effect? ${cost(RULE_TEST_TRIALS)}`],
        [`pawl compare ${file}`, `${question} ${cost(COMPARISON_TRIALS)}`],
      ],
      width,
    ),
    ...notes,
  ];
}
