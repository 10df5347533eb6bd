import type { Measures } from './gate/metrics.js';
import type { TraceTotals } from './trace.js';
import { totalTokens } from './usage.js';

/** What the gate is told of one trial. Whatever the agent did not report is left out. */
export function measuresOf(passed: boolean, { turns, usage }: TraceTotals): Measures {
  return {
    objective_success: passed ? 1 : 0,
    turns_per_task: turns ?? undefined,
    tokens_per_task: usage ? totalTokens(usage) : undefined,
    cost_usd: usage?.costUsd ?? undefined,
  };
}
