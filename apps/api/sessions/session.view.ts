import { z } from 'zod';
import { checkResultSchema } from '#core/checks/result';
import { frictionSchema } from '#core/friction/signals';
import { drafterResultSchema } from '#core/rules/drafting/draft';
import { originSchema, proposerResultSchema, workResultSchema } from '#core/sessions/session';
import { sumTotals, traceEventSchema } from '#core/sessions/trace';
import { trialResultSchema } from '#core/trials/trial';
import { usageSchema } from '#core/money/usage';
import { frictionCount } from '#core/sentences/incident';
import type { ListedSession } from '#governance/session-service';
import type { TimedEvent } from '#store/tables/sessions/traces';
import { idSchema, timeSchema } from '../http/validation.js';

const totalsSchema = z.object({
  turns: z.int().nullable(),
  toolCalls: z.int(),
  toolErrors: z.int(),
  usage: usageSchema.nullable(),
  simulated: z.boolean(),
});

export const sessionSchema = z
  .object({
    id: idSchema,
    status: z.enum(['queued', 'running', 'finished', 'failed', 'cancelled']),
    kind: z.enum(['trial', 'work', 'imported', 'proposer', 'judge', 'drafter']),
    trialId: idSchema.nullable(),
    origin: originSchema.nullable(),
    friction: frictionSchema.nullable(),
    checks: z
      .array(checkResultSchema)
      .describe('As they were scored when it ended; for the kind `judge`, its answers'),
    subjectId: idSchema.nullable().describe('For the kind `judge`: the session that it read'),
    request: z
      .object({ prompt: z.string(), commit: z.string(), generation: z.int(), followsId: idSchema.nullable() })
      .nullable()
      .describe('Only for the kind `work`'),
    liveId: idSchema.nullable().describe('The live session that it is one prompt of'),
    folded: totalsSchema
      .extend({ title: z.string(), prompts: z.int(), frictionCount: z.int().nullable() })
      .optional()
      .describe('In a folded list: that live session as a whole'),
    ...totalsSchema.shape,
    grade: trialResultSchema.nullable(),
    work: workResultSchema.nullable(),
    proposals: proposerResultSchema.nullable(),
    drafted: drafterResultSchema.nullable(),
    error: z.string().nullable(),
    createdAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Session' });
export type SessionView = z.infer<typeof sessionSchema>;

export const timedEventSchema = z
  .object({ index: z.int(), at: timeSchema, event: traceEventSchema })
  .meta({ id: 'TimedEvent' });
export type TimedEventView = z.infer<typeof timedEventSchema>;

export function sessionView({
  id,
  kind,
  origin,
  friction,
  status,
  trialId,
  request,
  judging,
  totals,
  result,
  error,
  createdAt,
  endedAt,
  liveId,
  prompts = [],
}: ListedSession): SessionView {
  return {
    id,
    kind,
    origin,
    friction,
    status,
    trialId,
    checks: (result && 'checks' in result && result.checks) || [],
    subjectId: judging?.subjectId ?? null,
    request: request && {
      prompt: request.prompt,
      commit: request.commit,
      generation: request.generation,
      followsId: request.followsId,
    },
    liveId,
    folded: prompts[0] && {
      ...sumTotals(prompts.map((prompt) => prompt.totals)),
      title: prompts[0].title,
      prompts: prompts.length,
      frictionCount: frictionCount(...prompts.map((prompt) => prompt.friction)),
    },
    ...totals,
    grade: result && 'passed' in result ? result : null,
    work: result && 'patch' in result ? result : null,
    proposals: result && 'filed' in result ? result : null,
    drafted: result && 'asked' in result ? result : null,
    error,
    createdAt: createdAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}

export function timedEventView({ index, at, event }: TimedEvent): TimedEventView {
  return { index, at: at.toISOString(), event };
}
