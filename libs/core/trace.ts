import { z } from 'zod';
import { sumUsage, type Usage, usageSchema } from './usage.js';

/** Why a session ended. Each is the agent's own result; an infrastructure failure is thrown instead. */
export const stopReasonSchema = z.enum([
  'completed',
  'agent_error',
  'refusal',
  'turn_limit',
  'time_limit',
  'context_limit',
  'output_limit',
  'memory_limit',
  'process_limit',
]);
export type StopReason = z.infer<typeof stopReasonSchema>;

/** Set on the events of a subagent: the id of the call that started it. */
const common = z.object({ parentCallId: z.string().optional() });

export const traceEventSchema = z
  .discriminatedUnion('type', [
    common.extend({ type: z.literal('prompt'), text: z.string() }),
    /** One turn. */
    common.extend({
      type: z.literal('model_reply'),
      text: z.string(),
      usage: usageSchema.nullable(),
      simulated: z.boolean(),
    }),
    /** A model call that failed. It is no turn, but what it used is spent. */
    common.extend({ type: z.literal('model_error'), message: z.string(), usage: usageSchema.nullable() }),
    common.extend({ type: z.literal('tool_call'), callId: z.string(), tool: z.string(), input: z.unknown() }),
    common.extend({
      type: z.literal('tool_result'),
      callId: z.string(),
      output: z.string(),
      isError: z.boolean(),
    }),
    /** What an outside agent printed. */
    common.extend({ type: z.literal('output'), stream: z.enum(['stdout', 'stderr']), text: z.string() }),
    common.extend({ type: z.literal('stop'), reason: stopReasonSchema, detail: z.string().optional() }),
  ])
  .meta({ id: 'TraceEvent' });
export type TraceEvent = z.infer<typeof traceEventSchema>;

export interface TraceTotals {
  /** Null for an agent whose trace shows no model replies. */
  turns: number | null;
  toolCalls: number;
  toolErrors: number;
  usage: Usage | null;
  simulated: boolean;
}

export const NO_TOTALS: TraceTotals = {
  turns: null,
  toolCalls: 0,
  toolErrors: 0,
  usage: null,
  simulated: false,
};

/** A fold, so that a worker can keep totals without keeping the trace. */
export function addToTotals(totals: TraceTotals, event: TraceEvent): TraceTotals {
  const usage = 'usage' in event ? sumUsage([totals.usage, event.usage]) : totals.usage;
  switch (event.type) {
    case 'model_reply':
      return {
        ...totals,
        usage,
        turns: (totals.turns ?? 0) + 1,
        simulated: totals.simulated || event.simulated,
      };
    case 'tool_call':
      return { ...totals, toolCalls: totals.toolCalls + 1 };
    case 'tool_result':
      return { ...totals, toolErrors: totals.toolErrors + Number(event.isError) };
    default:
      return { ...totals, usage };
  }
}
