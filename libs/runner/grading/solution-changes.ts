import { LRUCache } from 'lru-cache';
import { hasSolution } from '#core/tasks/grader-proof';
import { taskDigest } from '#core/tasks/task';
import { referenceSolver } from '../environment/reference-solver.js';
import { attempt, type SolverContext, type SolverResult } from '../run-solver.js';
import type { TrialPlan } from '../trial-plan.js';
import { describeSolution, type SolutionChanges } from './protection.js';

const MAX_PATHS = 500_000;

/** By the task's digest. */
const recent = new LRUCache<string, SolutionChanges>({
  maxSize: MAX_PATHS,
  sizeCalculation: ({ paths }) => 10 + paths.size,
});

/** Lends `work` a new checkout of the task. */
export type WithCheckout = <T>(work: (context: SolverContext) => Promise<T>) => Promise<T>;

export function solve({ task, harness }: TrialPlan, context: SolverContext): Promise<SolverResult> {
  const { prompt, budget } = task.spec;
  return attempt(referenceSolver(task), { prompt, harness, budget }, context);
}

/** Solves the task in a checkout of its own, since only a run shows what a `solve` command changes. */
export async function solutionChangesOf(
  plan: TrialPlan,
  withCheckout: WithCheckout,
): Promise<SolutionChanges> {
  const { task } = plan;
  if (!hasSolution(task)) return { paths: new Set(), parts: new Map(), addsTests: false };
  const digest = taskDigest(task);
  const changes =
    recent.get(digest) ??
    (await withCheckout(async (context) => {
      const { found } = await solve(plan, context);
      return describeSolution(context.checkout, found?.changes ?? [], task.spec);
    }));
  recent.set(digest, changes);
  return changes;
}
