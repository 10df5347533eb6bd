import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatDelta } from '#core/format';
import { deltaText as plainDeltaText } from '#core/sentences/metrics';
import { outcomeOf } from '#core/sentences/outcome';
import { State } from '../ui/badge.js';

export type Experiment = Schemas['Experiment'];
export type Metric = Experiment['primary'];

export const PURPOSES: Record<Experiment['purpose'], string> = {
  validation: 'Validation on the holdout',
  screening: 'Screening on the train split',
  monitor: 'Monitor after activation',
  window: 'Check of a whole window',
  comparison: 'Comparison of two arms',
  rules: 'Test of every rule',
};

export function Outcome({ of }: { of: Experiment }): ReactNode {
  return <State is={outcomeOf(of)} />;
}

/** A true minus sign is as wide as the plus. */
export function withMinus(figure: string): string {
  return figure.replaceAll('-', '−');
}

export function deltaText(metric: Metric, delta: number): string {
  return withMinus(plainDeltaText(metric, delta));
}

export function tickText(metric: Metric, delta: number): string {
  return delta === 0 ? '0' : withMinus(formatDelta(metric, delta)).replace(/\.0+$/, '');
}
