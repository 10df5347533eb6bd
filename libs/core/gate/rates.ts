import { z } from 'zod';

const rateSchema = z.number().min(0).max(1);

export const taskRateSchema = z.strictObject({
  task: z.string().min(1),
  baseline: rateSchema,
  candidate: rateSchema.optional(),
});
export type TaskRate = z.infer<typeof taskRateSchema>;

/** A task's past trials under the baseline. */
export const taskCountSchema = z
  .object({ taskId: z.string().min(1), trials: z.int().min(0), passed: z.int().min(0) })
  .refine((count) => count.passed <= count.trials, 'has more passes than trials');
export type TaskCount = z.infer<typeof taskCountSchema>;

export const MAX_TASKS = 10_000;

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/**
 * Moves the mean of the rates by `effect`, or as far as it can go, by one shift of every task's log-odds.
 * Tasks that sometimes pass move most; one that never or always passes moves only when those are used up.
 */
export function shiftRates(rates: readonly number[], effect: number): number[] {
  if (effect === 0) return [...rates];
  const odds = rates.map((rate) => (rate + 1e-6) / (1 - rate + 1e-6));
  const shifted = (shift: number): number[] => {
    const factor = Math.exp(shift);
    return odds.map((value) => 1 - 1 / (1 + value * factor));
  };
  const target = mean(rates) + effect;
  let [low, high] = [-40, 40];
  while (high - low > 1e-7) {
    const middle = (low + high) / 2;
    if (mean(shifted(middle)) < target) low = middle;
    else high = middle;
  }
  return shifted(low);
}

/** The weight of the prior on a task's rate, in trials. It is low because real suites are U-shaped. */
const PRIOR_TRIALS = 1;

/**
 * Rates that past trials make plausible. A task's posterior mean would make every task look flaky, so each
 * gets one of the two rates that have the mean and variance of its beta posterior, by `random`.
 */
export function ratesFromCounts(counts: readonly TaskCount[], random: () => number): TaskRate[] {
  const tried = counts.filter(({ trials }) => trials > 0);
  const prior = mean([0.5, ...tried.map(({ passed, trials }) => passed / trials)]);
  return counts.map(({ taskId, trials, passed }) => {
    const expected = (passed + prior * PRIOR_TRIALS) / (trials + PRIOR_TRIALS);
    const pull = 1 / Math.sqrt(trials + PRIOR_TRIALS + 1);
    return { task: taskId, baseline: expected * (1 - pull) + (random() < expected ? pull : 0) };
  });
}
