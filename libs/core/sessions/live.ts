import { z } from 'zod';
import { builtinAgentSchema } from '../agents/config.js';
import { EFFORTS } from '../agents/fields.js';
import { textSchema } from '../text.js';
import type { TraceEvent } from './trace.js';

// A live session is a chain of sessions, one for each prompt, whose worker keeps the sandbox open between them.

export const promptSchema = textSchema(200_000);

export const effortSchema = z.enum(EFFORTS);
export type Effort = z.infer<typeof effortSchema>;

export const modelChoiceSchema = builtinAgentSchema
  .pick({ provider: true, model: true, baseUrl: true })
  .partial()
  .extend({ effort: effortSchema.nullable().optional().describe('Null leaves it to the harness') });
export type ModelChoice = z.infer<typeof modelChoiceSchema>;

/** What a session's request holds when it is one prompt of a live session. */
export interface LivePrompt {
  id: string;
  effort: Effort | null;
  /** It asks for a summary of the transcript, and for no work. */
  compacts: boolean;
}

export const todosSchema = z.strictObject({
  items: z
    .array(z.strictObject({ text: textSchema(300), status: z.enum(['pending', 'in_progress', 'completed']) }))
    .max(50),
});
export type Todo = z.infer<typeof todosSchema>['items'][number];

/** The whole to-do list, if this event is a valid call that sets it. The record is the only place where it is kept. */
export function todosIn(event: TraceEvent): Todo[] | undefined {
  return event.type === 'tool_call' && event.tool === 'todo'
    ? todosSchema.safeParse(event.input).data?.items
    : undefined;
}
