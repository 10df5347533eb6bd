import { z } from 'zod';
import { ApiError } from '../protocol.js';
import { ignored, parseRequest, partsOf } from '../request-schema.js';

const cacheControlSchema = z.looseObject({
  type: z.literal('ephemeral'),
  ttl: z.enum(['5m', '1h']).optional(),
});
const cacheable = { cache_control: cacheControlSchema.nullish() };

function matching(pattern: RegExp): z.ZodString {
  return z.string().regex(pattern, `String should match pattern '${pattern.source}'`);
}

const callIdSchema = matching(/^[a-zA-Z0-9_-]+$/);
const textBlockSchema = z.strictObject({
  type: z.literal('text'),
  text: z.string(),
  ...cacheable,
  ...ignored('citations'),
});
const opaqueBlockSchema = z.looseObject({
  type: z.enum(['image', 'document', 'search_result', 'tool_reference', 'tool_addition', 'tool_removal']),
  ...cacheable,
});

const blockSchema = z.discriminatedUnion('type', [
  textBlockSchema,
  opaqueBlockSchema,
  z.strictObject({ type: z.literal('thinking'), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal('redacted_thinking'), data: z.string() }),
  z.strictObject({
    type: z.literal('tool_use'),
    id: callIdSchema,
    name: z.string().min(1),
    input: z.record(z.string(), z.unknown(), 'Input should be a valid dictionary'),
    ...cacheable,
    ...ignored('caller', 'toolset_name'),
  }),
  z.strictObject({
    type: z.literal('tool_result'),
    tool_use_id: callIdSchema,
    content: z
      .union([z.string(), z.array(z.discriminatedUnion('type', [textBlockSchema, opaqueBlockSchema]))])
      .optional(),
    is_error: z.boolean().optional(),
    ...cacheable,
    ...ignored('toolset_name'),
  }),
  z.looseObject({
    type: z.literal('compaction'),
    content: z.string().min(1).nullish(),
    encrypted_content: z.string().nullish(),
    signature: z.string().nullish(),
    ...cacheable,
  }),
]);
export type Block = z.infer<typeof blockSchema>;

const toolSchema = z.looseObject({
  type: z.string().nullish(),
  name: matching(/^[a-zA-Z0-9_-]{1,128}$/),
  description: z.string().optional(),
  input_schema: z.looseObject({ type: z.literal('object') }).optional(),
  strict: z.boolean().optional(),
  ...cacheable,
});

const editSchema = z.looseObject({
  type: z.string(),
  trigger: z.looseObject({ value: z.int() }).nullish(),
  pause_after_compaction: z.boolean().optional(),
});

/** Parameters that exist only for a request with an `anthropic-beta` header. */
export const BETA_PARAMETERS = [
  'billing_policy',
  'compaction',
  'context_management',
  'fallback_credit_token',
  'fallbacks',
  'mcp_servers',
  'output_format',
  'resumption',
  'server_timeout_minutes',
  'thread',
];

const requestSchema = z.strictObject({
  ...ignored(...BETA_PARAMETERS, 'container', 'diagnostics', 'inference_geo', 'metadata', 'output_config'),
  ...ignored('service_tier', 'speed', 'stop_sequences', 'temperature', 'top_k', 'top_p'),
  model: z.string().min(1),
  max_tokens: z.int().min(0),
  messages: z
    .array(z.looseObject({ role: z.enum(['user', 'assistant', 'system']), content: partsOf(blockSchema) }))
    .min(1, 'at least one message is required'),
  system: z.preprocess((system) => system || [], partsOf(textBlockSchema)).default([]),
  tools: z.array(toolSchema).default([]),
  tool_choice: z.looseObject({ type: z.enum(['auto', 'any', 'tool', 'none']) }).optional(),
  stream: z.boolean().default(false),
  thinking: z
    .discriminatedUnion('type', [
      z.looseObject({ type: z.literal('enabled'), budget_tokens: z.int().min(1024) }),
      z.looseObject({ type: z.enum(['disabled', 'adaptive', 'between_tools']) }),
    ])
    .optional(),
  compaction: z.looseObject({ type: z.literal('summarize') }).nullish(),
  context_management: z.looseObject({ edits: z.array(editSchema).default([]) }).nullish(),
  ...cacheable,
});
export type MessagesRequest = z.infer<typeof requestSchema>;

export function parseMessagesRequest(body: unknown): MessagesRequest {
  return parseRequest(requestSchema, body, ({ kind, path, message }) => {
    const reason = { missing: 'Field required', unknown: 'Extra inputs are not permitted', invalid: message };
    return new ApiError(400, `${path.join('.') || 'body'}: ${reason[kind]}`);
  });
}

export function compactionEdit(request: MessagesRequest): z.infer<typeof editSchema> | undefined {
  return request.context_management?.edits.find(({ type }) => type === 'compact_20260112');
}

export function cacheControlOf(part: object): z.infer<typeof cacheControlSchema> | undefined {
  return 'cache_control' in part ? cacheControlSchema.safeParse(part.cache_control).data : undefined;
}
