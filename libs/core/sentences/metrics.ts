import { formatDelta, formatMetric, inMetricOrder, isScore, metricLabel } from '../format.js';
import type { MetricReading } from '../gate/reading.js';
import { type ExperimentFacts, isCurrent, pairsUsed } from './outcome.js';

// An experiment's table of metrics, for the terminal, the reports and the dashboard alike.

type Reading = Omit<MetricReading, 'interval'> & { interval: readonly number[] | null };

export interface MetricRow<Given extends Reading = Reading> {
  metric: string;
  reading: Given;
  label: string;
  baseline: string;
  candidate: string;
  /** For success: each arm's passes, out of the pairs. */
  counts?: Record<'baseline' | 'candidate', string>;
  delta: string;
  interval: string;
  finding: MetricReading['finding'] | 'void' | 'superseded';
}

export function deltaText(metric: string, delta: number): string {
  return formatDelta(metric, delta) + (isScore(metric) ? ' pts' : '');
}

export function intervalText(metric: string, interval: readonly number[] | null): string {
  return interval?.map((end) => formatDelta(metric, end)).join(' to ') ?? '';
}

/** An amount that is zero in both arms gets no row, unless the experiment is about it. */
export function isIdle(metric: string, { role, baseline, candidate }: Reading): boolean {
  return role !== 'primary' && !isScore(metric) && baseline + candidate === 0;
}

export function metricRows<Given extends Reading>(
  experiment: ExperimentFacts & { metrics: Partial<Record<string, Given>> },
): MetricRow<Given>[] {
  const pairs = pairsUsed(experiment);
  const passes = (share: number): string => `${Math.round(share * pairs)} of ${pairs}`;
  const withdrawn = experiment.voidReason ? 'void' : 'superseded';
  return inMetricOrder(experiment.metrics)
    .filter(([metric, reading]) => !isIdle(metric, reading))
    .map(([metric, reading]) => ({
      metric,
      reading,
      label: metricLabel(metric),
      baseline: formatMetric(metric, reading.baseline),
      candidate: formatMetric(metric, reading.candidate),
      ...(metric === 'objective_success' &&
        pairs > 0 && {
          counts: { baseline: passes(reading.baseline), candidate: passes(reading.candidate) },
        }),
      delta: deltaText(metric, reading.delta),
      interval: intervalText(metric, reading.interval),
      finding: isCurrent(experiment) ? reading.finding : withdrawn,
    }));
}

/** An arm's figure with its denominator, where there is no room for the two apart. */
export function armText(row: MetricRow, arm: 'baseline' | 'candidate'): string {
  return row.counts ? `${row[arm]} (${row.counts[arm]})` : row[arm];
}
