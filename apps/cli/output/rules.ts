import type { Schemas } from '#api/client/client';
import type { Block } from '#core/audit/document';
import { basisOf, effortText, outcomeSentences, pairsUsed } from '#core/sentences/outcome';
import { formatCount, formatDelta, formatShare, formatUsd, shortId } from '#core/format';
import {
  findingText,
  hasPrice,
  instructionsTitle,
  keptText,
  ruleLabel,
  sideEffectText,
  sizeText,
} from '#core/sentences/rule';
import { nextSteps } from './experiment.js';

type Report = Schemas['RuleReport'];

const EXAMPLES = 2;
/** Most rules of a real file have no check, and would bury the findings. */
const MOST_SILENT_ROWS = 10;

const text = (content: string): Block => ({ kind: 'text', text: content });

function tablesByFile<Rule extends Schemas['Rule']>(
  rules: readonly Rule[],
  header: readonly string[],
  cellsOf: (rule: Rule) => string[],
): Block[] {
  return [...new Set(rules.map(({ slot }) => slot))].flatMap((slot): Block[] => [
    ...(slot === 'system_prompt' ? [] : [{ kind: 'heading', text: instructionsTitle(slot) } as const]),
    {
      kind: 'table',
      header: ['Rule', ...header],
      rows: rules.filter((rule) => rule.slot === slot).map((rule) => [ruleLabel(rule), ...cellsOf(rule)]),
    },
  ]);
}

export function reportBlocks({ rules, sessions, sessionsPerYear, testId }: Report): Block[] {
  const isPriced = rules.some(({ usdPerYear }) => usdPerYear !== null);
  const usd = rules.reduce((sum, { usdPerYear }) => sum + (usdPerYear ?? 0), 0);
  const breaks = rules.flatMap((rule) =>
    rule.records
      .flatMap(({ examples }) => examples)
      .slice(0, EXAMPLES)
      .map(({ sessionId, why }) => [ruleLabel(rule), shortId(sessionId), why]),
  );
  return [
    ...tablesByFile(
      rules,
      ['Tokens', ...(isPriced ? ['A year'] : []), 'Kept', ...(testId ? ['Finding'] : [])],
      (rule) => [
        String(rule.tokens),
        ...(isPriced ? [formatUsd(rule.usdPerYear ?? 0)] : []),
        rule.check === null ? 'no check' : sessions > 0 ? keptText(rule) : 'no sessions',
        ...(testId ? [findingText(rule)] : []),
      ],
    ),
    ...(breaks.length > 0
      ? [
          { kind: 'heading', text: 'Some breaks' } as const,
          { kind: 'table', header: ['Rule', 'Session', 'What happened'], rows: breaks } satisfies Block,
        ]
      : []),
    { kind: 'heading', text: sizeText(rules) },
    ...(sessions > 0
      ? [
          text(
            `"Kept" counts those of the last ${formatCount(sessions, 'real session')} in which the rule came up. It does not show that the rule is the cause.`,
          ),
          ...(isPriced
            ? [
                text(
                  `At ${formatCount(sessionsPerYear, 'session')} a year, they cost about ${formatUsd(usd)}.`,
                ),
              ]
            : []),
        ]
      : []),
  ];
}

function findingBlocks({ rules, confidence }: Schemas['RuleTest']): Block[] {
  const share = (value: number | null): string => (value === null ? '' : formatShare(value));
  const hasCost = rules.some(({ costUsd }) => hasPrice(costUsd));
  const silent = rules.filter(
    ({ finding, success, costUsd }) =>
      finding === 'unchecked' &&
      [success, costUsd].every((effect) => !effect || effect.finding === 'undecided'),
  );
  const folded = new Set(silent.length > MOST_SILENT_ROWS ? silent : []);
  return [
    { kind: 'heading', text: 'Findings' },
    ...tablesByFile(
      rules.filter((rule) => !folded.has(rule)),
      [
        'Finding',
        'With',
        'Without',
        `${formatShare(confidence)} interval`,
        'Success',
        ...(hasCost ? ['Cost'] : []),
      ],
      (rule) => [
        findingText(rule),
        share(rule.with),
        share(rule.without),
        rule.interval?.map((end) => formatDelta('objective_success', end)).join(' to ') ?? '',
        sideEffectText('objective_success', rule.success),
        ...(hasCost ? [sideEffectText('cost_usd', rule.costUsd)] : []),
      ],
    ),
    ...(folded.size > 0
      ? [
          text(
            `Of ${folded.size} more rules, which are pinned or have no check, none showed an effect on success or cost.`,
          ),
        ]
      : []),
    text(
      '"With" and "Without" are the shares of trials that did not break the rule. A figure in brackets may be luck.',
    ),
  ];
}

export function testBlocks(test: Schemas['RuleTest']): Block[] {
  return [
    { kind: 'title', text: `${test.description}${test.simulated ? ' [simulated]' : ''}` },
    ...outcomeSentences(test).map(text),
    ...(pairsUsed(test) > 0 && !test.voidReason ? findingBlocks(test) : []),
    {
      kind: 'heading',
      text: `Test ${shortId(test.id)}: ${effortText(test)}`,
    },
    ...basisOf(test).map(text),
    ...test.health.warnings.map(({ message }) => text(`Warning: ${message}`)),
    ...nextSteps(test).map(text),
  ];
}
