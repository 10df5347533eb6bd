import { Body, Get, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import type { Actor } from '#core/projects/actor';
import { runStatusSchema } from '#core/money/spend';
import { MAX_SUITE_TASKS, splitSchema, taskSchema } from '#core/tasks/task';
import { BatchService } from '#governance/trials/batch-service';
import { mapPage, type Page } from '#store/page';
import type { Project } from '#store/rows';
import { pageOf, pageQuerySchema } from '../http/paging.js';
import { InProject, ProjectController } from '../http/project-scope.js';
import { AUDITORS, Caller, OPERATOR, Route } from '../http/route.js';
import { concurrencySchema, type OptionalReason, optionalReasonSchema } from '../http/validation.js';
import { batchSchema, type BatchView, batchView, outcomesSchema, purposeSchema } from './batch.view.js';

const requestSchema = z.strictObject({
  purpose: purposeSchema
    .default('solve')
    .describe('`check` grades each task as it starts and with its solution; `replay` runs the replays'),
  tasks: z.array(z.string()).max(MAX_SUITE_TASKS).optional().describe('By default, all'),
  offSuite: z
    .array(taskSchema)
    .min(1)
    .max(100)
    .optional()
    .describe('With the purpose `probe`: tasks that are in no suite'),
  modification: z
    .string()
    .optional()
    .describe('With the purpose `replay`: try the live harness with this change'),
  split: splitSchema.optional(),
  repeat: z.int().min(1).max(100_000).default(1),
  concurrency: concurrencySchema,
  generation: z.int().min(1).optional().describe('By default, the live one'),
});
const estimateQuerySchema = z.object({
  split: splitSchema.optional(),
  task: z.union([z.string(), z.array(z.string())]).optional(),
});
const estimateSchema = z.object({
  trials: z.int(),
  usd: z
    .number()
    .nullable()
    .describe('Null until a trial of these tasks, with the live harness, has reported a cost'),
});
const listQuerySchema = pageQuerySchema.extend({ status: runStatusSchema.optional() });

@ProjectController('Batches', 'batches')
export class BatchController {
  constructor(private readonly batches: BatchService) {}

  @Post()
  @Route({ summary: 'Queue trials of one harness', roles: OPERATOR, status: 202, returns: batchSchema })
  async start(
    @InProject() project: Project,
    @Body({ schema: requestSchema }) request: z.infer<typeof requestSchema>,
    @Caller() caller: Actor,
  ): Promise<BatchView> {
    return batchView(await this.batches.start(project, request, caller));
  }

  @Get()
  @Route({ summary: 'List batches', roles: AUDITORS, returns: pageOf(batchSchema) })
  async list(
    @InProject() project: Project,
    @Query({ schema: listQuerySchema }) query: z.infer<typeof listQuerySchema>,
  ): Promise<Page<BatchView>> {
    return mapPage(await this.batches.list(project, query, query), batchView);
  }

  @Get('estimate')
  @Route({
    summary: 'What solving each task once is likely to cost',
    roles: AUDITORS,
    returns: estimateSchema,
  })
  estimate(
    @InProject() project: Project,
    @Query({ schema: estimateQuerySchema }) { split, task }: z.infer<typeof estimateQuerySchema>,
  ): Promise<z.infer<typeof estimateSchema>> {
    return this.batches.estimate(project, {
      purpose: 'solve',
      split,
      tasks: task ? [task].flat() : undefined,
    });
  }

  @Get(':id')
  @Route({ summary: 'Get a batch', roles: AUDITORS, returns: batchSchema })
  async get(@InProject() project: Project, @Param('id') id: string): Promise<BatchView> {
    return batchView(await this.batches.get(project, id));
  }

  @Get(':id/outcomes')
  @Route({ summary: 'Its results by task', roles: AUDITORS, returns: outcomesSchema })
  async outcomes(
    @InProject() project: Project,
    @Param('id') id: string,
  ): Promise<z.infer<typeof outcomesSchema>> {
    return { tasks: await this.batches.outcomes(await this.batches.get(project, id)) };
  }

  @Post(':id/cancel')
  @Route({ summary: 'Stop it', roles: OPERATOR, returns: batchSchema })
  async cancel(
    @InProject() project: Project,
    @Param('id') id: string,
    @Body({ schema: optionalReasonSchema }) { reason }: OptionalReason,
    @Caller() caller: Actor,
  ): Promise<BatchView> {
    return batchView(await this.batches.cancel(project, id, reason, caller));
  }
}
