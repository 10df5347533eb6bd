import { isScore } from '../../format.js';
import type { GateDesign } from '../design.js';
import { Gate } from '../gate.js';
import { mean, type TaskCount } from './rates.js';
import type { Warning } from '../reading.js';
import { percent, points } from '../summary.js';

const SMALL_HOLDOUT = 20;
/** With fewer past trials than this, the holdout's pass rate is too uncertain to warn about. */
const TELLING_TRIALS = 10;

/** What is worth knowing before money is spent. `history` holds past trials of the baseline. */
export function preflight(design: GateDesign, history: readonly TaskCount[] = []): Warning[] {
  return [smallHoldout(design), saturation(design, history), lowBudget(design)].filter(
    (warning) => warning !== null,
  );
}

function smallHoldout({ taskIds: { length } }: GateDesign): Warning | null {
  if (length >= SMALL_HOLDOUT) return null;
  return {
    code: 'small_holdout',
    message: `The holdout has only ${length} ${length === 1 ? 'task' : 'tasks'}, so a verdict says little about other work. Add tasks until it has ${SMALL_HOLDOUT} or more.`,
  };
}

function saturation(
  { taskIds, primary, goal, policy }: GateDesign,
  history: readonly TaskCount[],
): Warning | null {
  if (primary !== 'objective_success' || goal !== 'gain') return null;
  const holdout = new Set(taskIds);
  const tried = history.filter(({ taskId, trials }) => holdout.has(taskId) && trials > 0);
  const trials = tried.reduce((sum, count) => sum + count.trials, 0);
  if (trials < Math.min(TELLING_TRIALS, holdout.size)) return null;
  const rate = mean(tried.map((count) => count.passed / count.trials));
  if (rate + policy.minEffect < 1) return null;
  return {
    code: 'saturated_holdout',
    message: `The baseline already passes ${percent(rate)} of holdout trials, which leaves little or no room for a gain of ${points(policy.minEffect)}. Add harder tasks, or make cost the primary metric.`,
  };
}

function lowBudget(design: GateDesign): Warning | null {
  const needed = fewestTrials(design);
  if (design.policy.maxTrials >= needed) return null;
  return {
    code: 'max_trials_too_low',
    message: `The limit is ${design.policy.maxTrials} trials, but even a candidate that wins every pair needs ${needed} to be admitted. Allow many more.`,
  };
}

function fewestTrials(design: GateDesign): number {
  const gate = new Gate({ ...design, policy: { ...design.policy, maxTrials: Infinity } });
  const [worst, best] = isScore(design.primary) ? [0, 1] : [1, 0];
  const winningPair = {
    baseline: { [design.primary]: worst, objective_success: 0 },
    candidate: { [design.primary]: best, objective_success: 1 },
  };
  while (gate.verdict === null) gate.add(winningPair);
  return 2 * gate.pairs;
}
