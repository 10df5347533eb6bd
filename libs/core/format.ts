import type { CheckMetric, Score, StandardMetric } from './gate/metrics.js';
import type { Usage } from './money/usage.js';

// How figures read, in the terminal and in the dashboard alike. This file imports nothing that runs.

export const METRIC_LABELS: Record<StandardMetric, string> = {
  objective_success: 'Success',
  cost_usd: 'Cost per task',
  tokens_per_task: 'Tokens per task',
  turns_per_task: 'Turns per task',
  repeated_errors: 'Repeated errors',
  retracements: 'Retracements',
  avoidable_prompts: 'Avoidable prompts',
  missing_tool_failures: 'Missing-tool failures',
  harness_activation_failures: 'Activation failures',
  harness_adherence_misses: 'Adherence misses',
};

export function isCheck(metric: string): metric is CheckMetric {
  return metric.startsWith('check:');
}

/** Whether it runs from 0 to 1, with more being better. */
export function isScore(metric: string): metric is Score {
  return metric === 'objective_success' || isCheck(metric);
}

export function metricLabel(metric: string): string {
  return isCheck(metric) ? `Check ${metric.slice('check:'.length)}` : METRIC_LABELS[metric as StandardMetric];
}

/** Success, then the checks by name, then the amounts. */
export function inMetricOrder<T>(byMetric: Partial<Record<string, T>>): [string, T][] {
  const [success = '', ...amounts] = Object.keys(METRIC_LABELS);
  return [success, ...Object.keys(byMetric).filter(isCheck).toSorted(), ...amounts].flatMap((metric) => {
    const value = byMetric[metric];
    return value === undefined ? [] : [[metric, value] as [string, T]];
  });
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Up to four names, such as `a, b, c and 3 more`. */
export function someOf(names: readonly string[]): string {
  const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}

export function formatTokens(usage: Usage): string {
  return formatCount(
    usage.inputTokens + usage.outputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
    'token',
  );
}

export function formatUsage(usage: Usage | null): string {
  return usage ? `${formatTokens(usage)}, ${formatCost(usage) ?? 'price unknown'}` : 'no usage reported';
}

/** Undefined where no cost was recorded. */
export function formatCost({ costUsd, costAssumed }: Usage): string | undefined {
  return costUsd === null ? undefined : `${formatUsd(costUsd)}${costAssumed ? ' (assumed)' : ''}`;
}

export function formatShare(share: number, digits = 0): string {
  return `${(share * 100).toFixed(digits)}%`;
}

/** For a figure within a sentence. It is rounded as in a table, and loses only a final `.0`. */
export function inProse(figure: string): string {
  return figure.replace(/\.0(?=%|$)/, '');
}

/** A rate of success, rounded as an experiment rounds it. */
export function formatRate(share: number): string {
  return inProse(formatShare(share, 1));
}

/** What a user typed, with a full stop if it has none. */
export function asSentence(text: string): string {
  return /[.!?…]$/.test(text.trim()) ? text.trim() : `${text.trim()}.`;
}

type TestCount = { passed: number; of: number };

/** What follows the name of a criterion that can be met in part; empty for any other. */
export function formatScore({
  score,
  failToPass,
  passToPass,
}: {
  score?: number;
  failToPass?: TestCount;
  passToPass?: TestCount;
}): string {
  if (score === undefined) return '';
  const counts = [
    failToPass?.of && `${failToPass.passed} of ${failToPass.of} turned green`,
    passToPass?.of && `${passToPass.passed} of ${passToPass.of} stayed green`,
  ];
  return ` (${[`score ${score.toFixed(2)}`, ...counts].filter(Boolean).join(', ')})`;
}

export function formatUsd(amount: number): string {
  return `$${amount.toFixed(amount !== 0 && Math.abs(amount) < 0.1 ? 4 : 2)}`;
}

export function formatMetric(metric: string, value: number): string {
  if (isScore(metric)) return formatShare(value, 1);
  if (metric === 'cost_usd') return formatUsd(value);
  return metric === 'tokens_per_task' ? Math.round(value).toLocaleString('en') : value.toFixed(2);
}

/** With its sign. A change in a score is in points. */
export function formatDelta(metric: string, delta: number): string {
  const size = isScore(metric) ? Math.abs(delta * 100).toFixed(1) : formatMetric(metric, Math.abs(delta));
  return `${delta < 0 ? '-' : '+'}${size}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

const UNSEEN = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** Spells out controls and the marks that reorder text, with which an agent could redraw or disguise what is read. */
export function visible(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSEEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function formatTime(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)}Z`;
}

export function formatAmount(
  unit: 'usd' | 'tokens' | 'seconds' | 'activations' | 'characters',
  amount: number,
): string {
  if (unit === 'usd') return formatUsd(amount);
  if (unit === 'seconds' && amount >= 7200) return `${Number((amount / 3600).toFixed(1))} hours`;
  return formatCount(Math.round(amount), unit.slice(0, -1));
}
