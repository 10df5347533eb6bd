import { alphaFor } from '#core/gate/alpha';
import { simulateRuns } from '#core/gate/cohort';
import type { Gate, GateDesign } from '#core/gate/gate';
import type { Measures } from '#core/gate/metrics';
import { monitorDesign } from '#core/gate/monitor';
import { gatePolicySchema } from '#core/gate/policy';
import { randomStream } from '#core/gate/random';
import { effectOf, mean, withEffect, type TaskRate, type TaskRates } from '#core/gate/rates';
import { simulate, type OutcomeSource } from '#core/gate/simulate';

const policy = gatePolicySchema.parse({});

export interface Sampling {
  runs: number;
  seed: string;
}

export interface Figures {
  admitted: number;
  meanTrials: number;
  /** The share of runs whose last interval held the true change in success. */
  covered: number;
  /** The admitted runs whose interval for the primary metric held zero. */
  contradictions: number;
}

/** One candidate on its own. With `tokenRatio`, tokens are the primary metric. */
export function single(rates: TaskRates[], { runs, seed }: Sampling, tokenRatio?: number): Figures {
  const effect = effectOf(rates);
  const primary = tokenRatio === undefined ? 'objective_success' : 'tokens_per_task';
  const gates = simulateRuns({ ...designOf(rates, seed), primary }, { rates, ratio: tokenRatio ?? 1 }, runs);
  const readings = Array.from(gates, (gate) => gate.read());
  const admitted = readings.filter(({ verdict }) => verdict === 'improved');
  return {
    admitted: admitted.length / runs,
    meanTrials: mean(readings.map(({ pairs }) => 2 * pairs)),
    covered:
      readings.filter(({ metrics }) => holds(metrics.objective_success?.interval, effect)).length / runs,
    contradictions: admitted.filter(({ metrics }) => holds(metrics[primary]?.interval, 0)).length,
  };
}

/** A monitor sized for 15 points and 600 trials: the share of runs that end `regressed`, and the mean trials. */
export function monitored(
  rates: TaskRates[],
  { runs, seed }: Sampling,
): { share: number; meanTrials: number } {
  const design = monitorDesign({ ...designOf(rates, seed), drop: 0.15, maxTrials: 600 });
  const gates = [...simulateRuns(design, { rates, ratio: 1 }, runs)];
  return {
    share: mean(gates.map(({ verdict }) => Number(verdict === 'regressed'))),
    meanTrials: mean(gates.map(({ pairs }) => 2 * pairs)),
  };
}

/** The mean trials for ten candidates: two 10 points worse, seven the same and one 10 points better. */
export function tenCandidates(
  baseline: TaskRate[],
  { runs, seed }: Sampling,
): { alone: number; shared: number } {
  const sources = [-0.1, -0.1, 0, 0, 0, 0, 0, 0, 0, 0.1].map((effect) =>
    outcomesFrom(withEffect(baseline, effect)),
  );
  let [pairs, pooled] = [0, 0];
  for (let run = 0; run < runs; run++) {
    const pool = new BaselinePool(designOf(baseline, `${seed}/ten/${run}`));
    for (const [index, source] of sources.entries())
      pairs += pool.judge(source(`${seed}/ten/${run}/${index}`), policy.alpha).pairs;
    pooled += pool.trials;
  }
  return { alone: (2 * pairs) / runs, shared: (pairs + pooled) / runs };
}

/** The share of windows in which any of 50 useless autonomous candidates is admitted. */
export function uselessWindows(baseline: TaskRate[], { runs, seed }: Sampling): number {
  const source = outcomesFrom(withEffect(baseline, 0));
  const alphas = Array.from({ length: 50 }, (_, autonomousIndex) =>
    alphaFor(policy, { strict: false, autonomousIndex }),
  );
  let fooled = 0;
  for (let run = 0; run < runs; run++) {
    const pool = new BaselinePool(designOf(baseline, `${seed}/window/${run}`));
    if (
      alphas.some(
        (alpha, index) => pool.judge(source(`${seed}/window/${run}/${index}`), alpha).verdict === 'improved',
      )
    )
      fooled++;
  }
  return fooled / runs;
}

/** Candidates share a seed, and the k-th pair on a task takes the k-th baseline trial of that task. */
class BaselinePool {
  trials = 0;
  private readonly outcomes = new Map<string, (Measures | null)[]>();

  constructor(private readonly design: GateDesign) {}

  judge(source: OutcomeSource, alpha: number): Gate {
    return simulate({ ...this.design, alpha }, (arm, taskId, repeat) => {
      if (arm === 'candidate') return source(arm, taskId, repeat);
      const pooled = this.outcomes.get(taskId) ?? [];
      if (repeat === pooled.length) {
        this.outcomes.set(taskId, pooled);
        pooled.push(source(arm, taskId, repeat));
        this.trials++;
      }
      return pooled[repeat] ?? null;
    });
  }
}

/** For each seed, a source of independent trials at these rates. */
function outcomesFrom(rates: readonly TaskRates[]): (seed: string) => OutcomeSource {
  const tasks = new Map(rates.map((rate) => [rate.task, rate]));
  return (seed) => {
    const random = randomStream(seed);
    return (arm, taskId) => ({ objective_success: random() < (tasks.get(taskId)?.[arm] ?? 0) ? 1 : 0 });
  };
}

function designOf(rates: readonly TaskRate[], seed: string): GateDesign {
  return {
    taskIds: rates.map(({ task }) => task),
    seed,
    primary: 'objective_success',
    policy,
    alpha: policy.alpha,
  };
}

function holds(interval: [number, number] | null | undefined, value: number): boolean {
  return !interval || (interval[0] <= value && value <= interval[1]);
}
