import type { AuditReport, Awaiting, BudgetUse, FrictionPeriod } from './report.js';
import { recordSentence, screeningText } from '../sentences/prediction.js';
import { brokenLogText, spentText, whyAwaiting } from '../sentences/audit.js';
import { advise, type RemedyCode } from '../remedies.js';
import { formatAmount, formatMetric, formatRate, formatTime, metricLabel, shortId } from '../format.js';
import type { Signal } from '../friction/signals.js';
import { escapeMarkdown, fenced, markdownTable } from '../markdown.js';

/** What the terminal and Markdown both can show. */
export type Block =
  | { kind: 'title' | 'heading' | 'text' | 'diff'; text: string }
  | { kind: 'table'; header: string[]; rows: string[][] };

const COLUMNS: [Signal, string][] = [
  ['objective_success', 'Success'],
  ['turns_per_task', 'Turns'],
  ['tokens_per_task', 'Tokens'],
  ['corrections', 'Corrections'],
  ['repeated_errors', 'Repeated errors'],
  ['retracements', 'Retracements'],
  ['avoidable_prompts', 'Avoidable prompts'],
  ['missing_tool_failures', 'Missing tools'],
  ['harness_adherence_misses', 'Adherence misses'],
];

const text = (content: string): Block => ({ kind: 'text', text: content });

function section(heading: string, blocks: Block[], ifEmpty: string): Block[] {
  const filled = blocks.filter((block) =>
    block.kind === 'table' ? block.rows.length > 0 : block.text !== '',
  );
  return [{ kind: 'heading', text: heading }, ...(filled.length > 0 ? filled : [text(ifEmpty)])];
}

export function budgetTable(budgets: readonly BudgetUse[]): Block & { kind: 'table' } {
  const rows = budgets.map(({ name, unit, used, limit, hasUnknownCost }) => [
    name,
    unit === 'usd' ? spentText(used, hasUnknownCost) : formatAmount(unit, used),
    formatAmount(unit, limit),
  ]);
  return { kind: 'table', header: ['Budget', 'Used', 'Limit'], rows };
}

function frictionTable(first: string, periods: readonly FrictionPeriod[]): Block {
  const columns = COLUMNS.filter(([signal]) => periods.some(({ means }) => signal in means));
  const cell = (signal: Signal, mean: number | undefined): string => {
    if (mean === undefined) return 'unknown';
    return signal === 'objective_success' ? formatRate(mean) : formatMetric(signal, mean);
  };
  return {
    kind: 'table',
    header: [first, 'Sessions', ...columns.map(([, label]) => label)],
    rows: periods.map(({ period, sessions, means }) => [
      period,
      String(sessions),
      ...columns.map(([signal]) => cell(signal, means[signal])),
    ]),
  };
}

const NEXT_STEPS: Record<Awaiting['waitsFor'], RemedyCode> = {
  approval: 'approve',
  validation: 'validate',
  sign_off: 'veto',
  veto_period: 'veto',
  apply: 'apply',
  tradeoff: 'read_evidence',
};

export function awaitingBlocks(item: Awaiting): Block[] {
  const { modificationId, description, layer, waitsFor, diff } = item;
  const step = item.isSimulated && waitsFor === 'apply' ? 'read_evidence' : NEXT_STEPS[waitsFor];
  const next = advise(step, shortId(modificationId));
  return [
    text(`${description} (layer ${layer}). ${whyAwaiting(item, formatTime)} ${next}`),
    { kind: 'diff', text: diff },
  ];
}

function proposerBlocks(record: AuditReport['proposer']): Block[] {
  const rows = record.predictions.map((one) => [
    one.description,
    metricLabel(one.metric),
    screeningText(one),
    one.verdict?.replace('_', ' ') ?? '',
  ]);
  return rows.length > 0
    ? [
        text(recordSentence(record)),
        { kind: 'table', header: ['Proposal', 'Predicted', 'Screen', 'Gate'], rows },
      ]
    : [];
}

/** `logFault` is what verifying the log found, if anything. */
export function auditDocument(report: AuditReport, logFault: string | null): Block[] {
  const { generations, lastSignOff, friction, spend } = report;
  const signed = lastSignOff
    ? `Last signed off ${formatTime(lastSignOff.at)} by ${lastSignOff.actor}`
    : 'Never signed off';
  const decisions = report.decisions.map(({ at, actor, action, outcome, description, reason }) => [
    formatTime(at),
    actor,
    (outcome ?? action).replaceAll('_', ' '),
    description ?? '',
    reason ?? '',
  ]);
  const artifacts = report.artifacts.map(({ slot, sessions, uses, errors, promptChars }) =>
    [slot, sessions, uses, errors, promptChars].map(String),
  );
  return [
    { kind: 'title', text: `Audit of ${report.project}${report.simulated ? ' (simulated)' : ''}` },
    text(
      `From ${formatTime(report.since)} to ${formatTime(report.until)}; generation ${generations.from} to ${generations.to}. ` +
        `${report.frozenReason === null ? 'Not frozen' : `Frozen (${report.frozenReason})`}. ${signed}; due ${formatTime(report.signOffDueAt)}.`,
    ),
    text(logFault === null ? 'The log is intact.' : brokenLogText(logFault)),
    text(`Spent in this window: ${spentText(spend.usd, spend.hasUnknownCost)}.`),
    ...section('Awaiting you', report.awaiting.flatMap(awaitingBlocks), 'Nothing.'),
    ...section(
      'Anomalies',
      report.anomalies.map(({ message }) => text(message)),
      'None.',
    ),
    ...section('Changes to the harness', [{ kind: 'diff', text: report.diff }], 'None.'),
    ...section(
      'Decisions',
      [
        { kind: 'table', header: ['When', 'Who', 'What', 'Of', 'Why'], rows: decisions },
        text(report.hasMoreDecisions ? advise('read_audit_log') : ''),
      ],
      'None.',
    ),
    ...section('The proposer', proposerBlocks(report.proposer), 'None of its proposals was tried.'),
    ...section('Budgets', [budgetTable(report.budgets)], ''),
    ...section(
      'Friction, as means per session',
      [frictionTable('Real work', friction.real), frictionTable('Train trials', friction.train)],
      `No sessions in this window. ${advise('import_sessions')}`,
    ),
    ...section(
      'Use of the harness',
      [
        {
          kind: 'table',
          header: ['Part', 'Sessions', 'Uses', 'Errors', 'Prompt characters'],
          rows: artifacts,
        },
      ],
      'It is the bare base.',
    ),
  ];
}

export function toMarkdown(blocks: readonly Block[]): string {
  const prefixes = { title: '# ', heading: '## ', text: '' };
  const parts = blocks.map((block) => {
    if (block.kind === 'table') return markdownTable(block.header, block.rows);
    return block.kind === 'diff'
      ? fenced(block.text, 'diff')
      : prefixes[block.kind] + escapeMarkdown(block.text);
  });
  return `${parts.join('\n\n')}\n`;
}
