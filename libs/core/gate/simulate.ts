import { Gate, type GateDesign } from './gate.js';
import type { Amount, Measures } from './metrics.js';
import { randomFactor } from './random.js';

export type Arm = 'baseline' | 'candidate';

/** The outcome of an arm's trial on a task. `repeat` counts the earlier pairs on that task, from 0. */
export type OutcomeSource = (arm: Arm, taskId: string, repeat: number) => Measures | null;

/** Runs one experiment to its verdict. It spent `2 * gate.pairs` trials. */
export function simulate(design: GateDesign, outcome: OutcomeSource): Gate {
  const gate = new Gate(design);
  const repeats = new Map<string, number>();
  while (gate.verdict === null) {
    const taskId = gate.draw(gate.pairs);
    const repeat = repeats.get(taskId) ?? 0;
    repeats.set(taskId, repeat + 1);
    gate.add({
      baseline: outcome('baseline', taskId, repeat),
      candidate: outcome('candidate', taskId, repeat),
    });
  }
  return gate;
}

/** The chance that one trial of a task passes in each arm. */
export type TaskRates = { task: string } & Record<Arm, number>;

/** How a simulated amount varies, as the sigma of a lognormal factor: among tasks, and among a task's trials. */
const TASK_SIGMA = 0.8;
const TRIAL_SIGMA = 0.4;

/**
 * Draws outcomes from pass rates. With `amount`, trials also report that metric, and the candidate's mean is
 * `ratio` times the baseline's on each task.
 */
export function outcomesFrom(
  rates: ReadonlyMap<string, TaskRates>,
  random: () => number,
  amount?: { metric: Amount; ratio: number },
): OutcomeSource {
  const sizes = new Map<string, number>();
  return (arm, taskId) => {
    const task = rates.get(taskId);
    if (!task) throw new Error(`There are no rates for the task ${taskId}.`);
    const measures: Measures = { objective_success: random() < task[arm] ? 1 : 0 };
    if (amount) {
      const size = sizes.get(taskId) ?? randomFactor(random, TASK_SIGMA);
      sizes.set(taskId, size);
      measures[amount.metric] =
        size * randomFactor(random, TRIAL_SIGMA) * (arm === 'candidate' ? amount.ratio : 1);
    }
    return measures;
  };
}
