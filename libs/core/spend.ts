import { z } from 'zod';
import type { TraceTotals } from './trace.js';
import { sumUsage, type Usage } from './usage.js';

export const runStatusSchema = z.enum(['running', 'finished', 'cancelled', 'failed']);
export type RunStatus = z.infer<typeof runStatusSchema>;

/** What an experiment or a batch has paid for. Usage includes the attempts that were never scored. */
export interface Spend {
  trials: number;
  passed: number;
  usage: Usage | null;
  simulated: boolean;
}

export function noSpend(simulated: boolean): Spend {
  return { trials: 0, passed: 0, usage: null, simulated };
}

/** `passed` is null for an attempt that was not scored. */
export function addAttempt(spend: Spend, totals: TraceTotals, passed: boolean | null): Spend {
  return {
    trials: spend.trials + Number(passed !== null),
    passed: spend.passed + Number(passed === true),
    usage: sumUsage([spend.usage, totals.usage]),
    simulated: spend.simulated || totals.simulated,
  };
}
