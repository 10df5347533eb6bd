import type { Answer } from '../answer.js';
import { ApiError, type Rendering, type ServerEvent } from '../protocol.js';
import { newId } from '../seal.js';
import { countTokens, deltasOf } from '../tokens.js';
import { openai, secondsNow } from './provider.js';

const FINISH_REASONS = { end: 'stop', tool_calls: 'tool_calls', refusal: 'stop', token_limit: 'length' };

export function renderCompletion(
  { reasoning, text, toolCalls, stop, outputTokens }: Answer,
  request: { model: string; streamUsage: boolean; promptTokens: number; cachedTokens: number },
): Rendering {
  const head = { id: newId('chatcmpl-'), created: secondsNow(), model: request.model };
  const usage = {
    prompt_tokens: request.promptTokens,
    prompt_tokens_details: { cached_tokens: request.cachedTokens },
    completion_tokens: outputTokens,
    completion_tokens_details: { reasoning_tokens: countTokens(reasoning) },
    total_tokens: request.promptTokens + outputTokens,
  };
  const textField = stop === 'refusal' ? 'refusal' : 'content';
  const calls = toolCalls.map(({ id, name, json }) => ({
    id,
    type: 'function',
    function: { name, arguments: json },
  }));
  const empty = { role: 'assistant', content: null, refusal: null };
  const message = {
    ...empty,
    ...((text !== '' || calls.length === 0) && { [textField]: text }),
    // OpenAI's own service shows no reasoning here; this field is what compatible servers use.
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };

  const chunk = (fields: object): ServerEvent => ({
    data: { ...head, object: 'chat.completion.chunk', ...fields },
  });
  const delta = (fields: object, finish: string | null = null): ServerEvent =>
    chunk({ choices: [{ index: 0, delta: fields, logprobs: null, finish_reason: finish }] });

  return {
    body: {
      ...head,
      object: 'chat.completion',
      choices: [{ index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[stop] }],
      usage,
    },
    opening: [delta(empty)],
    content: [
      ...deltasOf(reasoning).map((piece) => delta({ reasoning_content: piece })),
      ...deltasOf(text).map((piece) => delta({ [textField]: piece })),
      ...calls.flatMap((call, index) => [
        delta({ tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] }),
        ...deltasOf(call.function.arguments).map((piece) =>
          delta({ tool_calls: [{ index, function: { arguments: piece } }] }),
        ),
      ]),
    ],
    closing: [
      delta({}, FINISH_REASONS[stop]),
      ...(request.streamUsage ? [chunk({ choices: [], usage })] : []),
      { data: '[DONE]' },
    ],
    failure: { data: openai.errorBody(new ApiError(500, '')) },
  };
}
