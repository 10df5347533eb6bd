import type { GateDesign } from './design.js';
import type { GatePolicy } from './policy.js';

/** A rollback also freezes the loop, so false alarms are held a little below the policy's level. */
const ALPHA_SHARE = 0.8;

/**
 * For a gate whose baseline is the parent generation and whose candidate is the new one. It ends `regressed`
 * when a drop in success is shown, and `no_gain` as soon as the evidence is against one as large as `drop`.
 */
export function monitorDesign(watch: {
  taskIds: string[];
  seed: string;
  policy: GatePolicy;
  drop: number;
  maxTrials: number;
  harnessNames?: GateDesign['harnessNames'];
}): GateDesign {
  const { taskIds, seed, policy, drop, maxTrials, harnessNames } = watch;
  const alpha = Number((policy.alpha * ALPHA_SHARE).toPrecision(12));
  return {
    taskIds,
    seed,
    primary: 'objective_success',
    goal: 'no_harm',
    isMonitor: true,
    policy: { ...policy, alpha, maxTrials, maxDrop: drop },
    alpha,
    harnessNames,
  };
}
