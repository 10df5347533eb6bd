import { Body, Get, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Actor } from '#core/projects/actor';
import { metricSchema } from '#core/gate/metrics';
import { planResultSchema, planSchema } from '#core/gate/planning/plan';
import { layerSchema } from '#core/harness/layers';
import { ExperimentService } from '#governance/experiments/experiment-service';
import { PlanService } from '#governance/experiments/plan-service';
import type { Project } from '#store/rows';
import { InProject, ProjectController } from '../http/project-scope.js';
import { Caller, EVERYONE, Route } from '../http/route.js';
import { experimentSchema, experimentView } from './experiment.view.js';

const planRequestSchema = planSchema
  .pick({ rates: true, runs: true, sizes: true, seed: true, primary: true, ratio: true, maxUsd: true })
  .extend({ layer: layerSchema.optional() });
const projectPlanSchema = planResultSchema
  .extend({ pastTrials: z.int(), pastPasses: z.int() })
  .meta({ id: 'ProjectPlan' });
const frontierSchema = z
  .object({
    points: z.array(
      z.object({
        experiment: experimentSchema.nullable().describe('Null for the live harness'),
        deltas: z.partialRecord(metricSchema, z.number()),
        onFrontier: z.boolean(),
      }),
    ),
  })
  .meta({ id: 'Frontier' });

@ProjectController('Experiments')
export class PlanningController {
  constructor(
    private readonly plans: PlanService,
    private readonly experiments: ExperimentService,
  ) {}

  @Post('plan')
  @Route({ summary: 'What the gate would decide and spend', roles: EVERYONE, returns: projectPlanSchema })
  plan(
    @InProject() project: Project,
    @Body({ schema: planRequestSchema }) request: z.infer<typeof planRequestSchema>,
  ): Promise<z.infer<typeof projectPlanSchema>> {
    return this.plans.plan(project, request);
  }

  @Get('frontier')
  @Route({
    summary: 'The Pareto frontier of the live harness and the open candidates',
    roles: EVERYONE,
    returns: frontierSchema,
  })
  async frontier(
    @InProject() project: Project,
    @Caller() caller: Actor,
  ): Promise<z.infer<typeof frontierSchema>> {
    const points = (await this.experiments.frontier(project)).map((point) => ({
      ...point,
      experiment: point.experiment && experimentView(point.experiment, project, caller),
    }));
    return { points };
  }
}
