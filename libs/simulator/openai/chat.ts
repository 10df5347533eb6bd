import { z } from 'zod';
import type { Message } from '../model.js';
import { ApiError, type Endpoint, toolCallOf } from '../protocol.js';
import { ignored, partsOf } from '../request-schema.js';
import { countTokens } from '../tokens.js';
import { renderCompletion } from './chat-render.js';
import { callIdSchema, checkedFunctions, functionSchema } from './functions.js';
import { parseOpenAiRequest } from './provider.js';

const contentSchema = partsOf(
  z.looseObject({
    type: z.enum(['text', 'image_url', 'input_audio', 'file', 'refusal']),
    text: z.string().optional(),
  }),
);

const toolCallSchema = z.looseObject({
  id: callIdSchema,
  type: z.literal('function'),
  function: z.looseObject({ name: z.string().min(1), arguments: z.string() }),
});

const messageSchema = z.discriminatedUnion('role', [
  z.looseObject({ role: z.enum(['system', 'developer', 'user']), content: contentSchema }),
  z.looseObject({ role: z.literal('tool'), tool_call_id: callIdSchema, content: contentSchema }),
  z
    .looseObject({
      role: z.literal('assistant'),
      content: contentSchema.nullish(),
      refusal: z.string().nullish(),
      reasoning_content: z.string().nullish(),
      tool_calls: z.array(toolCallSchema).min(1).optional(),
    })
    .refine(
      (message) => message.content ?? message.tool_calls ?? message.refusal,
      'needs content or tool_calls',
    ),
]);
type ChatMessage = z.infer<typeof messageSchema>;

const requestSchema = z.strictObject({
  ...ignored(
    'audio',
    'frequency_penalty',
    'function_call',
    'functions',
    'logit_bias',
    'logprobs',
    'metadata',
  ),
  ...ignored(
    'modalities',
    'moderation',
    'n',
    'parallel_tool_calls',
    'prediction',
    'presence_penalty',
    'seed',
  ),
  ...ignored(
    'prompt_cache_key',
    'prompt_cache_options',
    'prompt_cache_retention',
    'reasoning_effort',
    'stop',
  ),
  ...ignored('response_format', 'safety_identifier', 'service_tier', 'store', 'temperature', 'tool_choice'),
  ...ignored('top_logprobs', 'top_p', 'user', 'verbosity', 'web_search_options'),
  model: z.string().min(1),
  messages: z.array(messageSchema).min(1),
  tools: z
    .array(z.looseObject({ type: z.literal('function'), function: functionSchema }))
    .min(1)
    .max(128)
    .optional(),
  stream: z.boolean().nullish(),
  stream_options: z.looseObject({ include_usage: z.boolean().optional() }).nullish(),
  max_tokens: z.int().min(1).nullish(),
  max_completion_tokens: z.int().min(1).nullish(),
});

export const chatEndpoint: Endpoint = (body) => {
  const request = parseOpenAiRequest(requestSchema, body);
  if (request.stream_options && !request.stream) {
    throw new ApiError(400, "The 'stream_options' parameter is only allowed when 'stream' is enabled.", {
      param: 'stream_options',
    });
  }
  const tools = checkedFunctions(request.tools?.map((tool) => tool.function) ?? []);
  checkToolResults(request.messages);

  const all = request.messages.map(messageOf);
  const firstSpoken = all.findIndex(({ role }) => role !== 'system');
  const instructions = firstSpoken === -1 ? all : all.slice(0, firstSpoken);
  const prompt = JSON.stringify([request.tools, ...request.messages]);
  return {
    request: {
      protocol: 'chat',
      model: request.model,
      stream: request.stream ?? false,
      system: instructions.map(({ text }) => text).join('\n\n'),
      tools,
      messages: all.slice(instructions.length),
      compaction: 'off',
    },
    maxOutputTokens: request.max_completion_tokens ?? request.max_tokens ?? Infinity,
    render: (answer, cache) =>
      renderCompletion(answer, {
        model: request.model,
        streamUsage: request.stream_options?.include_usage ?? false,
        promptTokens: countTokens(prompt),
        cachedTokens: cache.automatically(request.model, prompt),
      }),
  };
};

function checkToolResults(messages: readonly ChatMessage[]): void {
  let open = new Set<string>();
  for (const [index, message] of [...messages, undefined].entries()) {
    const detail = { param: `messages.[${index}].role` };
    if (message?.role === 'tool') {
      if (open.delete(message.tool_call_id)) continue;
      throw new ApiError(
        400,
        `Invalid parameter: 'tool_call_id' of '${message.tool_call_id}' not found in 'tool_calls' of previous message.`,
        detail,
      );
    }
    if (open.size > 0) {
      throw new ApiError(
        400,
        `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${[...open].join(', ')}`,
        detail,
      );
    }
    if (message?.role === 'assistant') open = new Set(message.tool_calls?.map(({ id }) => id));
  }
}

function messageOf(message: ChatMessage): Message {
  const text = message.content?.map((part) => part.text ?? '').join('\n') ?? '';
  switch (message.role) {
    case 'tool':
      return { role: 'tool', callId: message.tool_call_id, text, isError: false };
    case 'assistant': {
      const toolCalls = (message.tool_calls ?? []).map(({ id, function: call }) =>
        toolCallOf(id, call.name, call.arguments),
      );
      return { role: 'assistant', text, reasoning: message.reasoning_content ?? '', toolCalls };
    }
    default:
      return { role: message.role === 'user' ? 'user' : 'system', text };
  }
}
