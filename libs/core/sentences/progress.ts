import { formatShare, inMetricOrder, metricLabel } from '../format.js';
import type { MetricReading, Reading } from '../gate/reading.js';

// How far a running experiment has come, for the terminal and the dashboard alike.

type Way = keyof Reading['evidence'];

interface Facts extends Pick<Reading, 'evidence'> {
  purpose: string;
  goal: string;
  primary: string;
  metrics: Partial<Record<string, Pick<MetricReading, 'role' | 'finding'>>>;
}

const LIST = new Intl.ListFormat('en-GB');

/** The kinds of evidence that can end it, each with its label. The goal `no_harm` only tries to rule out a drop. */
export function claimsOf({ goal }: Pick<Facts, 'goal'>): [Way, string][] {
  return goal === 'no_harm'
    ? [['futility', 'no drop']]
    : [
        ['gain', 'a gain'],
        ['futility', 'no gain'],
      ];
}

/** `share` is from 0 to 1. Once the goal is shown, a figure would say nothing of when it ends, so none is given. */
export function progressOf(experiment: Facts): { share: number; text: string } {
  const { purpose, goal, primary, metrics, evidence } = experiment;
  const [way, claim] = claimsOf(experiment).reduce((a, b) => (evidence[b[0]] > evidence[a[0]] ? b : a));
  const share = evidence[way];
  if (purpose === 'rules') return { share, text: `${formatShare(share)} of the rules settled` };
  const isShown =
    goal === 'no_harm' ? share === 1 : evidence.gain === 1 || metrics[primary]?.finding === 'better';
  if (!isShown) return { share, text: `evidence for ${claim} ${formatShare(share)}` };
  const open = inMetricOrder(metrics)
    .filter(([, { role, finding }]) => role === 'guardrail' && finding === 'undecided')
    .map(([metric]) => metricLabel(metric).toLowerCase());
  return { share: 1, text: `waiting on ${LIST.format(open) || 'the guardrails'}` };
}
