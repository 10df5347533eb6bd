import { z } from 'zod';
import { ignored, partsOf } from '../request-schema.js';
import { callIdSchema, functionSchema } from './functions.js';

const partSchema = z.looseObject({
  type: z.enum(['input_text', 'input_image', 'input_file', 'output_text', 'refusal', 'plain']),
  text: z.string().optional(),
  refusal: z.string().optional(),
});
/** A plain string suits any role, so it gets a type that no role refuses. */
const contentSchema = partsOf(partSchema, 'plain');
export type Content = z.infer<typeof contentSchema>;

const id = z.string().nullish();

const toolSchema = z.discriminatedUnion('type', [
  functionSchema.extend({ type: z.literal('function') }),
  z.looseObject({
    type: z.enum([
      'custom',
      'namespace',
      'web_search',
      'web_search_preview',
      'file_search',
      'tool_search',
      'mcp',
      'shell',
      'local_shell',
      'apply_patch',
      'code_interpreter',
      'image_generation',
      'computer',
    ]),
  }),
]);

const itemSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('message').optional(),
    id,
    role: z.enum(['user', 'assistant', 'system', 'developer']),
    content: contentSchema,
    ...ignored('status', 'phase'),
  }),
  z.strictObject({
    type: z.literal('function_call'),
    id,
    call_id: callIdSchema,
    name: z.string().min(1),
    arguments: z.string(),
    ...ignored('status', 'caller', 'namespace'),
  }),
  z.strictObject({
    type: z.enum(['function_call_output', 'custom_tool_call_output']),
    id,
    call_id: callIdSchema,
    output: contentSchema,
    ...ignored('status', 'caller', 'name'),
  }),
  z.strictObject({
    type: z.literal('custom_tool_call'),
    id,
    call_id: callIdSchema,
    name: z.string().min(1),
    input: z.string(),
    ...ignored('status', 'caller', 'namespace'),
  }),
  z.strictObject({
    type: z.literal('additional_tools'),
    id,
    role: z.literal('developer'),
    tools: z.array(toolSchema),
  }),
  z.strictObject({
    type: z.literal('reasoning'),
    id,
    summary: z.array(z.looseObject({ text: z.string() })),
    encrypted_content: z.string().nullish(),
    ...ignored('status', 'content'),
  }),
  z.strictObject({ type: z.literal('compaction'), id, encrypted_content: z.string() }),
]);
export type Item = z.infer<typeof itemSchema>;

export const compactRequestSchema = z.strictObject({
  ...ignored('prompt_cache_key', 'prompt_cache_options', 'prompt_cache_retention', 'service_tier'),
  model: z.string().min(1),
  input: z.preprocess(
    (input) => (typeof input === 'string' ? [{ role: 'user', content: input }] : input),
    z.array(itemSchema).min(1),
  ),
  instructions: z.string().nullish(),
  previous_response_id: z.string().nullish(),
});
export type CompactRequest = z.infer<typeof compactRequestSchema>;

export const responsesRequestSchema = compactRequestSchema.extend({
  ...ignored('background', 'client_metadata', 'conversation', 'max_tool_calls', 'metadata', 'moderation'),
  ...ignored('include', 'parallel_tool_calls', 'prompt', 'reasoning', 'safety_identifier', 'stream_options'),
  ...ignored('temperature', 'text', 'tool_choice', 'top_logprobs', 'top_p', 'truncation', 'user'),
  tools: z.array(toolSchema).default([]),
  stream: z.boolean().nullish(),
  store: z.boolean().nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  context_management: z
    .array(z.looseObject({ type: z.literal('compaction'), compact_threshold: z.int().min(1000).nullish() }))
    .nullish(),
});
export type ResponsesRequest = z.infer<typeof responsesRequestSchema>;

const toolListSchema = z.array(toolSchema).catch([]);

/** Wherever the request declares them: in `tools`, in an item, or within the default namespace. */
export function toolsOf({ tools, input }: ResponsesRequest): ResponsesRequest['tools'] {
  return [...tools, ...input.flatMap((item) => (item.type === 'additional_tools' ? item.tools : []))].flatMap(
    (tool) =>
      tool.type === 'namespace' && tool.name === 'functions' ? toolListSchema.parse(tool.tools) : [tool],
  );
}
