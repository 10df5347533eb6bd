import { z } from 'zod';
import { auditActionSchema } from './chain.js';
import { proposerRecordSchema } from './predictions.js';
import { signalSchema } from '../friction/signals.js';
import { warningSchema } from '../gate/reading.js';
import { layerSchema } from '../harness/layers.js';

const unknownCostSchema = z
  .boolean()
  .describe('Some sessions reported no cost, so the dollars are a lower bound');

export const budgetUseSchema = z
  .object({
    name: z.string(),
    unit: z.enum(['usd', 'tokens', 'seconds', 'activations', 'characters']),
    used: z.number(),
    limit: z.number(),
    hasUnknownCost: unknownCostSchema.optional(),
  })
  .meta({ id: 'BudgetUse' });
export type BudgetUse = z.infer<typeof budgetUseSchema>;

const frictionPeriodSchema = z
  .object({
    /** A day, or a generation. */
    period: z.string(),
    sessions: z.int(),
    means: z.partialRecord(signalSchema, z.number()),
  })
  .meta({ id: 'FrictionPeriod' });
export type FrictionPeriod = z.infer<typeof frictionPeriodSchema>;

export const awaitingSchema = z
  .object({
    modificationId: z.string(),
    description: z.string(),
    layer: layerSchema,
    waitsFor: z.enum(['approval', 'sign_off', 'veto_period', 'apply', 'tradeoff', 'validation']),
    isStale: z.boolean().describe('It has a verdict, which no longer holds'),
    isSimulated: z.boolean().describe('Its evidence came from the simulator'),
    isLoopScheduled: z.boolean().describe('Whether a run of the loop will start by itself'),
    /** When the veto period ends. */
    appliesAt: z.string().nullable(),
    diff: z.string(),
  })
  .meta({ id: 'Awaiting' });
export type Awaiting = z.infer<typeof awaitingSchema>;

export const signOffSchema = z
  .object({
    at: z.string(),
    actor: z.string(),
    note: z.string().nullable(),
    modificationIds: z.array(z.string()),
    logFault: z.string().nullable().describe('What was wrong with the log when it was signed off'),
  })
  .meta({ id: 'SignOff' });
export type SignOff = z.infer<typeof signOffSchema>;

export const auditReportSchema = z
  .object({
    project: z.string(),
    since: z.string(),
    until: z.string(),
    simulated: z.boolean(),
    frozenReason: z.string().nullable(),
    generations: z.object({ from: z.int(), to: z.int() }),
    /** The change to the harness over the whole window. */
    diff: z.string(),
    lastSignOff: signOffSchema.nullable(),
    signOffDueAt: z.string(),
    awaiting: z.array(awaitingSchema),
    anomalies: z.array(warningSchema),
    spend: z
      .object({ usd: z.number(), hasUnknownCost: unknownCostSchema })
      .describe("Within the report's window"),
    /** Use within the policy's window, which may differ from the report's. */
    budgets: z.array(budgetUseSchema),
    friction: z.object({
      real: z.array(frictionPeriodSchema).describe('Real and imported sessions, by day'),
      train: z.array(frictionPeriodSchema).describe('Trials of the train split, by generation'),
    }),
    decisions: z.array(
      z.object({
        number: z.int(),
        at: z.string(),
        actor: z.string(),
        action: auditActionSchema,
        /** The loop's outcome or the gate's verdict, where there is one. */
        outcome: z.string().nullable(),
        description: z.string().nullable(),
        modificationId: z.string().nullable(),
        experimentId: z.string().nullable(),
        reason: z.string().nullable(),
      }),
    ),
    hasMoreDecisions: z.boolean(),
    proposer: proposerRecordSchema,
    artifacts: z.array(
      z.object({
        modificationId: z.string(),
        slot: z.string(),
        sessions: z.int(),
        uses: z.int(),
        errors: z.int(),
        promptChars: z.int(),
      }),
    ),
  })
  .meta({ id: 'AuditReport' });
export type AuditReport = z.infer<typeof auditReportSchema>;
