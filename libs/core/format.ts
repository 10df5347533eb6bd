import type { Metric } from './gate/metrics.js';

// How figures read, in the terminal and in the dashboard alike. This file imports nothing that runs.

export const METRIC_LABELS: Record<Metric, string> = {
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

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatShare(share: number, digits = 0): string {
  return `${(share * 100).toFixed(digits)}%`;
}

export function formatUsd(amount: number): string {
  return `$${amount.toFixed(amount !== 0 && Math.abs(amount) < 0.1 ? 4 : 2)}`;
}

export function formatMetric(metric: Metric, value: number): string {
  if (metric === 'objective_success') return formatShare(value, 1);
  if (metric === 'cost_usd') return formatUsd(value);
  return metric === 'tokens_per_task' ? Math.round(value).toLocaleString('en') : value.toFixed(2);
}

/** With its sign. A change in success is in points. */
export function formatDelta(metric: Metric, delta: number): string {
  const size =
    metric === 'objective_success' ? Math.abs(delta * 100).toFixed(1) : formatMetric(metric, Math.abs(delta));
  return `${delta < 0 ? '-' : '+'}${size}`;
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}
