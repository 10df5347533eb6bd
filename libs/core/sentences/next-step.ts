import type { ExperimentFacts } from './outcome.js';

/** What to do once an experiment has ended. Each front end adds its own command or button. */
export const NEXT_STEPS = {
  apply: 'The evidence holds, so the change can be applied.',
  weigh: 'If the trade is worth it, apply the change by override.',
  simulated: 'The trials were simulated, so this is no reason to change a real agent.',
  drop: 'Leave this change out. Asking the same again gives the same verdict.',
  choose: 'A comparison changes nothing by itself: the choice between its arms is yours.',
  renew: 'Its conditions have changed since it began, so test it again before you rely on it.',
  rerun: 'Test it again. Only the void pairs are run anew.',
  mend: 'Once that is mended, test it again. Any pairs that it has scored are kept.',
  resume: 'Test it again to go on from the pairs that it has.',
  extend: 'Allow it more trials to go on from the pairs that it has.',
  raise_limit: 'Raise the limit that cut those sessions off, and test it again.',
  change_metric: 'Test it again on a metric that this agent reports.',
  read_successor: 'Read the later experiment instead.',
} as const;
export type NextStep = keyof typeof NEXT_STEPS;

interface Facts extends ExperimentFacts {
  simulated: boolean;
  stale: readonly string[];
  modification: { state: string } | null;
}

/** Null while it runs, where the loop takes the next step by itself, and once that step has been taken. */
export function nextStepOf(experiment: Facts): NextStep | null {
  const { status, purpose, verdict, modification, stale, simulated } = experiment;
  if (status === 'running' || purpose === 'screening' || purpose === 'monitor') return null;
  if (experiment.supersededById) return 'read_successor';
  const isRefusal = !experiment.voidReason && (verdict === 'no_gain' || verdict === 'regressed');
  if (modification?.state === 'rejected' && isRefusal) return 'drop';
  if (modification && modification.state !== 'proposed' && modification.state !== 'validated') return null;
  const toVerdict = stepToVerdict(experiment);
  if (toVerdict) return stale.length > 0 ? 'renew' : toVerdict;
  if (!modification) return purpose === 'comparison' ? 'choose' : null;
  if (stale.length > 0) return 'renew';
  if (isRefusal) return 'drop';
  if (simulated) return 'simulated';
  return verdict === 'tradeoff' ? 'weigh' : 'apply';
}

/** Null if it has a verdict that holds. */
function stepToVerdict({ status, verdict, voidReason, health }: Facts): NextStep | null {
  const warnsOf = (code: string): boolean => health.warnings.some((warning) => warning.code === code);
  if (status === 'failed') return 'mend';
  if (voidReason) return 'rerun';
  if (status === 'cancelled') return 'resume';
  // A test of rules never has a verdict.
  if (verdict === null && !health.healthy) return 'mend';
  if (verdict !== 'inconclusive') return null;
  if (warnsOf('cut_off')) return 'raise_limit';
  if (warnsOf('primary_unreported')) return 'change_metric';
  return health.healthy ? 'extend' : 'mend';
}
