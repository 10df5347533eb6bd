import { z } from 'zod';
import type { Actor } from '#core/projects/actor';
import { describeAgent } from '#core/agents/config';
import { changedSince } from '#core/projects/conditions';
import { goalSchema } from '#core/gate/design';
import { metricSchema } from '#core/gate/metrics';
import { gatePolicySchema } from '#core/gate/policy';
import { readingSchema, type Warning, warningSchema } from '#core/gate/reading';
import { runStatusSchema } from '#core/money/spend';
import { usageSchema } from '#core/money/usage';
import { armNamesOf } from '#governance/experiments/arm-names';
import { isPaused } from '#governance/experiments/advance';
import { isGraderWarning } from '#governance/trials/grader-check';
import type { Project } from '#store/rows';
import type { ExperimentWithModification } from '#store/tables/experiments/experiments';
import { concurrencySchema, idSchema, timeSchema } from '../http/validation.js';
import { modificationSummary, modificationSummarySchema } from '../modifications/modification.view.js';

const WITHHELD = 'The details may name a holdout task, so only operators and viewers see them.';

export const effortSchema = z.strictObject({
  concurrency: concurrencySchema,
  maxTrials: z
    .int()
    .min(2)
    .max(100_000)
    .optional()
    .describe("In place of the policy's, to extend an experiment"),
  maxUsd: z.number().positive().optional().describe("In place of the policy's budget for a validation"),
});

export const experimentSchema = readingSchema
  .extend({
    id: idSchema,
    status: runStatusSchema,
    paused: z.boolean().describe('An autonomous experiment waits while the project is frozen'),
    error: z.string().nullable(),
    cancelReason: z.string().nullable(),
    supersededById: idSchema.nullable().describe('The later experiment that now answers its question'),
    voidReason: z
      .string()
      .nullable()
      .describe('Set once it is no longer evidence, because trials that it counted are void'),
    graderCheckId: idSchema
      .nullable()
      .describe('The batch that proved its graders first, if any needed that'),
    simulated: z.boolean(),
    purpose: z.enum(['validation', 'screening', 'monitor', 'window', 'comparison', 'rules']),
    description: z.string(),
    autonomous: z.boolean(),
    modification: modificationSummarySchema
      .nullable()
      .describe('Null where the purpose is `window`, `comparison` or `rules`'),
    primary: metricSchema,
    goal: goalSchema,
    alpha: z.number(),
    policy: gatePolicySchema,
    trials: z.int().describe('Graded trials paid for, with those of the experiments that it continues'),
    sharedTrials: z.int().describe('Baseline trials that other experiments paid for'),
    maxTrials: z.int(),
    tasks: z.int(),
    usage: usageSchema.nullable(),
    spentUsd: z.number().describe('As the budgets count it, with trials that were cut short or never scored'),
    maxUsd: z.number(),
    isSettling: z
      .boolean()
      .optional()
      .describe('More spend may yet be reported. Given for a single experiment'),
    warnings: z.array(warningSchema).describe('What was known before the first trial'),
    generation: z.int(),
    armNames: z.object({ baseline: z.string(), candidate: z.string() }).describe('What tells the arms apart'),
    raceId: idSchema.nullable(),
    baselineAgent: z.string(),
    baselineDigest: z.string(),
    candidateAgent: z.string(),
    candidateDigest: z.string(),
    stale: z
      .array(z.enum(['generation', 'suite', 'agent', 'policy']))
      .describe('What has changed since it began'),
    continuesId: idSchema.nullable(),
    concurrency: z.int(),
    createdAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Experiment' });
export type ExperimentView = z.infer<typeof experimentSchema>;

/** A modification has one validation that counts, even if another experiment has since reused its pairs. */
function successorOf({
  id,
  purpose,
  modification,
  continuedById,
}: ExperimentWithModification): string | null {
  if (purpose !== 'validation' || !modification) return continuedById ?? null;
  return modification.experimentId === id ? null : modification.experimentId;
}

export function experimentView(
  experiment: ExperimentWithModification,
  project: Project,
  reader: Actor,
): ExperimentView {
  const { id, status, reading, design, spend, error } = experiment;
  const shown = (text: string): string => (reader.role === 'proposer' ? WITHHELD : text);
  const showWarning = ({ code, message }: Warning): Warning => ({ code, message: shown(message) });
  return {
    id,
    status,
    ...reading,
    health: { ...reading.health, warnings: reading.health.warnings.map(showWarning) },
    paused: status === 'running' && isPaused({ project }, experiment),
    error: error && shown(error),
    cancelReason: experiment.cancelReason && shown(experiment.cancelReason),
    supersededById: successorOf(experiment),
    voidReason: experiment.voidReason && shown(experiment.voidReason),
    graderCheckId: experiment.graderCheckId,
    simulated: spend.simulated,
    purpose: experiment.purpose,
    description: experiment.description,
    autonomous: experiment.autonomous,
    modification: experiment.modification && modificationSummary(experiment.modification),
    primary: design.primary,
    goal: design.goal,
    alpha: design.alpha,
    policy: design.policy,
    trials: spend.trials,
    sharedTrials: experiment.sharedTrials,
    maxTrials: design.policy.maxTrials,
    tasks: design.taskIds.length,
    usage: spend.usage,
    spentUsd: spend.charged.usd,
    maxUsd:
      experiment.maxUsd ??
      (status === 'running' ? project : experiment).conditions.policy.budgets.validation.usd,
    warnings: experiment.warnings.map((warning) =>
      isGraderWarning(warning) ? showWarning(warning) : warning,
    ),
    generation: experiment.generation,
    armNames: armNamesOf(experiment),
    raceId: design.race?.id ?? null,
    baselineAgent: describeAgent(experiment.baselineAgent),
    baselineDigest: experiment.baselineDigest,
    candidateAgent: describeAgent(experiment.candidateAgent),
    candidateDigest: experiment.candidateDigest,
    stale: changedSince(experiment, project),
    continuesId: experiment.continuesId,
    concurrency: experiment.concurrency,
    createdAt: experiment.createdAt.toISOString(),
    endedAt: experiment.endedAt?.toISOString() ?? null,
  };
}
