import { z } from 'zod';
import { anchorsSchema } from '../friction/anchors.js';
import { documentSchema, titleSchema } from './fields.js';

export const cachedProcedureSchema = z.strictObject({
  kind: z.literal('cached_procedure'),
  title: titleSchema,
  body: documentSchema(8000),
  /** For friction to check. The agent never sees them. */
  anchors: anchorsSchema.optional(),
});

export const noteSchema = z.strictObject({
  kind: z.literal('note'),
  title: titleSchema,
  body: documentSchema(1000),
});

export const systemPromptSchema = z.strictObject({
  kind: z.literal('system_prompt'),
  body: documentSchema(64_000),
});
