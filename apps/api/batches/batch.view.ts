import { z } from 'zod';
import { runStatusSchema } from '#core/money/spend';
import { checkFindingSchema } from '#core/tasks/task-check';
import { usageSchema } from '#core/money/usage';
import type { Batch } from '#store/rows';
import { idSchema, timeSchema } from '../http/validation.js';

export const purposeSchema = z.enum(['solve', 'check', 'probe', 'replay']);
const tallySchema = z.object({ trials: z.int(), passed: z.int() });

export const batchSchema = tallySchema
  .extend({
    id: idSchema,
    purpose: purposeSchema,
    status: runStatusSchema,
    error: z.string().nullable(),
    cancelReason: z.string().nullable(),
    simulated: z.boolean(),
    planned: z.int(),
    usage: usageSchema.nullable(),
    spentUsd: z.number().describe('As the budgets count it, with calls that were cut short'),
    generation: z.int(),
    harnessDigest: z.string(),
    concurrency: z.int(),
    createdAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Batch' });
export type BatchView = z.infer<typeof batchSchema>;

export const outcomesSchema = z
  .object({
    tasks: z.array(
      tallySchema.extend({
        taskId: z.string(),
        voided: z.int().describe('Left out of `trials`'),
        voidReason: z.string().nullable().describe('Of one of those'),
        modelCalls: z.int(),
        check: z
          .object({ finding: checkFindingSchema, start: tallySchema })
          .optional()
          .describe("Only in a check, where `trials` and `passed` are the solution's"),
      }),
    ),
  })
  .meta({ id: 'BatchOutcomes' });

export function batchView(batch: Batch): BatchView {
  const { id, purpose, status, error, planned, spend, generation, harnessDigest, concurrency } = batch;
  const times = { createdAt: batch.createdAt.toISOString(), endedAt: batch.endedAt?.toISOString() ?? null };
  const { trials, passed, usage, simulated } = spend;
  return {
    id,
    purpose,
    status,
    error,
    cancelReason: batch.cancelReason,
    planned,
    trials,
    passed,
    usage,
    spentUsd: spend.charged.usd,
    simulated,
    generation,
    harnessDigest,
    concurrency,
    ...times,
  };
}
