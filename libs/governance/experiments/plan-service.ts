import pLimit from 'p-limit';
import { InvalidInputError } from '#core/errors';
import { alphaFor } from '#core/gate/alpha';
import { type Plan, plan, type PlanRequest } from '#core/gate/planning/plan';
import { isStrict, type Layer } from '#core/harness/layers';
import type { Project } from '#store/rows';
import type { Store } from '#store/store';
import { windowStart } from '../budgets.js';
import { liveHarness } from '../live-harness.js';
import { historyOf, meanCostOf, tasksOfSplit } from './tasks.js';

export type ProjectPlanRequest = Pick<
  PlanRequest,
  'rates' | 'runs' | 'sizes' | 'seed' | 'primary' | 'ratio' | 'maxUsd'
> & {
  layer?: Layer;
};

/** Plans wait for each other, so that many requests can't use up the server's memory. */
const oneAtATime = pLimit(1);

export class PlanService {
  constructor(private readonly store: Store) {}

  /** Under the project's policy, from the given rates or else its own past trials of the live harness. */
  async plan(
    project: Project,
    { layer, ...request }: ProjectPlanRequest,
  ): Promise<Plan & { pastTrials: number; pastPasses: number }> {
    const holdout = await tasksOfSplit(this.store, project, 'holdout');
    if (!request.rates && holdout.length === 0) {
      throw new InvalidInputError(
        'The suite has no holdout task to plan for. Add tasks, or give a file of rates.',
      );
    }
    const { harness } = await liveHarness(this.store, project);
    const history = await historyOf(this.store, project, harness.digest, holdout);
    const { gate: policy, budgets } = project.conditions.policy;
    const windowLeft =
      budgets.window.usd - (await this.store.ledger.since(project.id, windowStart(project))).usd;
    const result = await oneAtATime(plan, {
      ...request,
      policy,
      alpha: alphaFor(policy, { strict: layer !== undefined && isStrict(layer), autonomousIndex: null }),
      counts: request.rates
        ? undefined
        : history.map(({ taskId, trials, passed }) => ({ taskId, trials, passed })),
      usdPerTrial: meanCostOf(history),
      maxUsd: Math.max(0, Math.min(request.maxUsd ?? budgets.validation.usd, windowLeft)),
    });
    const total = (field: 'trials' | 'passed'): number => history.reduce((sum, task) => sum + task[field], 0);
    return { ...result, pastTrials: total('trials'), pastPasses: total('passed') };
  }
}
