import { ENDING_LABELS } from '../sentences/ending.js';
import { formatCount, formatDelta, formatMetric, formatUsd, inProse, isCheck, isScore } from '../format.js';
import { trialEndingSchema, troubleOf } from '../trials/ending.js';
import { effectSought, type GateDesign } from './design.js';
import type { Guardrail } from './evidence/guardrails.js';
import { METRIC_NAMES, type Metric } from './metrics.js';
import type { Reading, Verdict, Warning } from './reading.js';

/** Each way in which an experiment ends, with its verdict. A broken set-up gives none. */
export const VERDICTS = {
  gain: 'improved',
  harmless: 'no_harm',
  futility: 'no_gain',
  no_drop: 'no_gain',
  harm: 'regressed',
  success_lost: 'regressed',
  harm_to_guardrail: 'regressed',
  success_traded: 'tradeoff',
  guardrail_broken: 'tradeoff',
  out_of_trials: 'inconclusive',
  margin_out_of_reach: 'inconclusive',
  unhealthy: 'inconclusive',
  unreported: 'inconclusive',
  cut_off: 'inconclusive',
  broken: null,
  undelivered: null,
} as const satisfies Record<string, Verdict | null>;
export type Conclusion = keyof typeof VERDICTS;

export const CUT_OFF: Warning = {
  code: 'cut_off',
  message:
    'More trials would not help. Such limits are set by `budget` in task.yaml, and by `policy.budgets.trial` and `policy.limits` in pawl.yaml.',
};

export function isCutOff({ health }: Pick<Reading, 'health'>): boolean {
  return health.warnings.some(({ code }) => code === CUT_OFF.code);
}

export const GAIN_FROM_LIMITS: Warning = {
  code: 'gain_from_limits',
  message:
    "Most of the gain comes from the baseline's sessions being cut off by a limit. With a higher limit they might have passed.",
};

export interface Situation {
  ending: Conclusion | null;
  design: GateDesign;
  guardrails: readonly Guardrail[];
  /** Of the primary metric, where that is a score. */
  discordance?: number;
}

export function summarize(
  { ending, design, guardrails, discordance }: Situation,
  { metrics, pairs, restsOn, endings, confidence, health }: Omit<Reading, 'summary'>,
): string {
  const { primary, policy, goal, isMonitor } = design;
  const change = (metric: Metric): string => describeChange(metric, metrics, confidence);
  const after = `after ${formatCount(restsOn?.pairs ?? pairs, 'pair')}`;
  const [margin, drop] = [points(policy.successMargin), points(policy.maxDrop)];
  switch (ending) {
    case 'gain':
      if (isCheck(primary))
        return `The candidate is better ${after}: ${change(primary)}. The evidence leans against a fall in success of ${drop}${describeRisk(metrics)}.`;
      return `The candidate is better ${after}: ${change(primary)}${isScore(primary) ? '' : `, barring outliers too rare to have been seen, and success is no more than ${margin} lower`}.`;
    case 'harmless':
      return `No harm ${after}: the evidence is against a fall of ${drop} or more, and ${change(primary)}.${describeHeld(design, guardrails)}`;
    case 'no_drop':
      return `Stopped ${after}, as the evidence is against a drop of ${drop} or more: ${change(primary)}.`;
    case 'futility':
      return `${isScore(primary) ? `A gain of ${points(effectSought(design))}` : `A drop of ${percent(policy.minSaving)}`} or more is unlikely ${after}: ${change(primary)}. ${describeSmallerGain(design, metrics, discordance)}`;
    case 'harm':
      return `${isMonitor ? 'A drop is shown' : 'The candidate is worse'} ${after}: ${change(primary)}.`;
    case 'success_lost':
      return `The candidate is worse ${after}: ${change('objective_success')}.`;
    case 'success_traded':
      return `A tradeoff ${after}: ${change(primary)}, but ${change('objective_success')}.`;
    case 'guardrail_broken':
      return `A tradeoff ${after}: ${change(primary)}, but ${describeBroken(guardrails, change)}.`;
    case 'harm_to_guardrail':
      return `The candidate is worse ${after}: success held, but ${describeBroken(guardrails, change)}.`;
    case 'margin_out_of_reach':
      return `Stopped ${after}: ${change(primary)}, but too few trials are left to show that success is no more than ${margin} lower.`;
    case 'unhealthy':
      return `No verdict can be trusted: ${health.missingPairs} of ${pairs} pairs lack a result.`;
    case 'cut_off':
      return `Limits decided this, not the change: ${describeCutOffs(endings)}. As it stands ${after}, ${change('objective_success')}.`;
    case 'broken':
      return 'Both arms keep failing for a reason other than a wrong answer, so the set-up is broken.';
    case 'undelivered':
      return 'A part of the change keeps failing to start, so the change was not tried.';
    case 'unreported':
      return `The trials do not report ${nameOf(primary)}, so it cannot be judged.`;
    case 'out_of_trials':
    case null: {
      if (!metrics[primary]) return 'No pair has been scored yet.';
      const opening = `${ending ? 'The trials ran out' : 'Undecided'} ${after}`;
      if (goal === 'no_harm' && metrics[primary].finding === 'undecided')
        return `${opening}, with a drop of ${drop} neither shown nor ruled out: ${change(primary)}.`;
      const isProven = metrics[primary].finding !== 'undecided';
      const open = isProven
        ? `, which is proven, but ${describeUnsettled(guardrails, metrics)} not settled`
        : '';
      return `${opening}: ${change(primary)}${open}.`;
    }
  }
}

function nameOf(metric: Metric): string {
  return isCheck(metric) ? `the check ${metric.slice('check:'.length)}` : METRIC_NAMES[metric];
}

function describeChange(metric: Metric, metrics: Reading['metrics'], confidence: number): string {
  const reading = metrics[metric];
  if (!reading) return `${nameOf(metric)} is unknown`;
  const isShare = isScore(metric);
  const level = (value: number): string => inProse(formatMetric(metric, value));
  const values = `${nameOf(metric)} went from ${level(reading.baseline)} to ${level(reading.candidate)}${isShare ? '' : ' a trial'}`;
  if (!reading.interval) return values;
  const ends = reading.interval.map((end) => inProse(formatDelta(metric, end)));
  return `${values} (${percent(confidence)} interval ${ends.join(' to ')}${isShare ? ' points' : ''})`;
}

/** The evidence against a fall is weaker than an interval's, so the interval's end is given too. */
function describeRisk({ objective_success: success }: Reading['metrics']): string {
  const low = success?.interval?.[0] ?? 0;
  return low < 0
    ? `, but the interval still allows one of up to ${inProse((-100 * low).toFixed(1))} points`
    : '';
}

/** What a verdict of no harm says beside success. Only the checks of rules that were dropped are proven to hold. */
function describeHeld({ heldChecks = [] }: GateDesign, guardrails: readonly Guardrail[]): string {
  const checks = guardrails.filter(({ metric }) => isCheck(metric)).length;
  const cost = guardrails.find(({ perSolved }) => perSolved);
  const held = guardrails.filter(({ metric }) => heldChecks.includes(metric)).length;
  return [
    held > 0 && ` So it is for ${formatCount(held, 'check')} whose rule is gone.`,
    checks > held && ` No ${held > 0 ? 'other ' : ''}check is shown to be lower.`,
    cost && ` The rise in ${nameOf(cost.metric)}, if any, is within ${percent(cost.tolerance)}.`,
  ]
    .filter(Boolean)
    .join('');
}

/** The mean number of trials until a true gain of this size is proven, by the rate at which the bettor's wealth grows. */
export function trialsToFind(gain: number, discordance: number, alpha: number): number {
  return Number(((4 * discordance * Math.log(1 / alpha)) / gain ** 2).toPrecision(2));
}

function describeSmallerGain(
  design: GateDesign,
  { cost_usd: cost }: Reading['metrics'],
  discordance?: number,
): string {
  const half = effectSought(design) / 2;
  if (discordance === undefined)
    return `A smaller one is possible: finding one of ${percent(half)} would take about four times the trials, with policy.gate.minSaving at ${half}.`;
  // A second search is a second look at the change.
  const trials = trialsToFind(half, discordance, design.alpha / 2);
  const usd = cost && (trials * (cost.baseline + cost.candidate)) / 2;
  const key = isCheck(design.primary) ? 'minCheckEffect' : 'minEffect';
  return `A smaller one is possible: finding one of ${points(half)} would take about ${formatCount(trials, 'trial')}${usd ? ` (${formatUsd(usd)})` : ''}, with policy.gate.${key} at ${half}.`;
}

function describeUnsettled(guardrails: readonly Guardrail[], metrics: Reading['metrics']): string {
  const open = guardrails.filter(({ state }) => state === 'unclear').map(({ metric }) => nameOf(metric));
  if (metrics.objective_success?.finding === 'undecided') open.unshift('success');
  return open.length === 0 ? 'the rest is' : `${LIST.format(open)} ${open.length === 1 ? 'is' : 'are'}`;
}

function describeCutOffs(endings: Reading['endings']): string {
  const limits = trialEndingSchema.options.filter(
    (ending) => troubleOf(false, ending) === 'limit' && endings?.candidate[ending],
  );
  return LIST.format(
    limits.map(
      (limit) =>
        `the ${ENDING_LABELS[limit]} cut off ${endings?.candidate[limit]} of the candidate's sessions and ${endings?.baseline[limit] ?? 0} of the baseline's`,
    ),
  );
}

function describeBroken(guardrails: readonly Guardrail[], change: (metric: Metric) => string): string {
  const broken = guardrails.filter(({ state }) => state === 'beyond');
  const checks = broken.filter(({ metric }) => isCheck(metric)).map(({ metric }) => change(metric));
  const amounts = broken.filter(({ metric }) => !isCheck(metric));
  if (amounts.length === 0) return LIST.format(checks);
  const names = amounts.map(
    ({ metric, perSolved }) => nameOf(metric) + (perSolved ? ' per solved task' : ''),
  );
  const tolerances = amounts.map(({ tolerance }) => percent(tolerance));
  const rise = `${LIST.format(names)} rose beyond the ${amounts.length === 1 ? 'tolerance' : 'tolerances'} of ${LIST.format(tolerances)}`;
  return LIST.format([...checks, rise]);
}

const LIST = new Intl.ListFormat('en-GB');
const FIGURE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, signDisplay: 'negative' });

function figure(value: number): string {
  return FIGURE.format(value);
}

export function percent(share: number): string {
  return `${figure(share * 100)}%`;
}

export function points(share: number): string {
  return `${figure(share * 100)} ${share === 0.01 ? 'point' : 'points'}`;
}
