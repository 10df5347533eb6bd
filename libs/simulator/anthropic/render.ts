import type { Answer } from '../answer.js';
import { ApiError, type Rendering, type ServerEvent, toolCallOf } from '../protocol.js';
import { newId, seal, sign } from '../seal.js';
import { countTokens, deltasOf } from '../tokens.js';
import { anthropic } from './provider.js';
import { compactionEdit, type MessagesRequest } from './request.js';

const STOP_REASONS = {
  end: 'end_turn',
  tool_calls: 'tool_use',
  refusal: 'refusal',
  token_limit: 'max_tokens',
};

interface InputUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  cache_creation: { ephemeral_5m_input_tokens: number; ephemeral_1h_input_tokens: number };
}

/** A content block: whole, and as a stream starts and fills it. */
interface Part {
  whole: object;
  start: object;
  deltas: object[];
}

export function renderMessage(request: MessagesRequest, answer: Answer, input: InputUsage): Rendering {
  const { compaction } = answer;
  const paused =
    compaction !== undefined &&
    Boolean(request.compaction ?? compactionEdit(request)?.pause_after_compaction);
  const parts = [
    ...(compaction === undefined ? [] : [compactionPart(compaction, Boolean(request.compaction))]),
    ...(paused ? [] : answerParts(request, answer)),
  ];
  const usage = usageOf(answer, input, paused);
  const stop = {
    stop_reason: paused ? 'compaction' : STOP_REASONS[answer.stop],
    stop_sequence: null,
    stop_details:
      answer.stop === 'refusal' ? { type: 'refusal', category: null, explanation: answer.text } : null,
  };
  const message = {
    id: newId('msg_'),
    type: 'message',
    role: 'assistant',
    model: request.model,
    container: null,
  };
  const unstopped = { stop_reason: null, stop_sequence: null, stop_details: null };

  return {
    body: { ...message, content: parts.map(({ whole }) => whole), ...stop, usage },
    opening: [
      event('message_start', {
        message: { ...message, content: [], ...unstopped, usage: { ...input, output_tokens: 1 } },
      }),
      event('ping'),
    ],
    content: parts.flatMap(({ start, deltas }, index) => [
      event('content_block_start', { index, content_block: start }),
      ...deltas.map((delta) => event('content_block_delta', { index, delta })),
      event('content_block_stop', { index }),
    ]),
    closing: [event('message_delta', { delta: stop, usage }), event('message_stop')],
    failure: { event: 'error', data: anthropic.errorBody(new ApiError(529, '')) },
  };
}

function event(type: string, fields: object = {}): ServerEvent {
  return { event: type, data: { type, ...fields } };
}

/** A compaction is billed as an iteration of its own, which the top-level counts leave out. */
function usageOf({ compaction, outputTokens }: Answer, input: InputUsage, paused: boolean): object {
  if (compaction === undefined) return { ...input, output_tokens: outputTokens };
  const summaryTokens = countTokens(compaction);
  const after = {
    input_tokens: paused ? 0 : summaryTokens,
    output_tokens: paused ? 0 : outputTokens,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: 0,
    cache_creation: null,
  };
  const summarising = { type: 'compaction', ...input, output_tokens: summaryTokens };
  return {
    ...after,
    iterations: paused ? [summarising] : [summarising, { type: 'message', model: null, ...after }],
  };
}

function compactionPart(content: string, signed: boolean): Part {
  const value = { content, encrypted_content: seal(newId('compaction_')) };
  const start = {
    type: 'compaction',
    content: null,
    encrypted_content: null,
    ...(signed && { signature: sign(content) }),
  };
  return { whole: { ...start, ...value }, start, deltas: [{ type: 'compaction_delta', ...value }] };
}

function answerParts(request: MessagesRequest, { reasoning, text, toolCalls, stop }: Answer): Part[] {
  const parts: Part[] = [];
  // With a thinking budget the service always thinks, and expects the block back.
  if (reasoning || request.thinking?.type === 'enabled') {
    const signature = sign(reasoning);
    parts.push({
      whole: { type: 'thinking', thinking: reasoning, signature },
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [
        ...deltasOf(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature },
      ],
    });
  }
  if (text && stop !== 'refusal') {
    parts.push({
      whole: { type: 'text', text, citations: null },
      start: { type: 'text', text: '', citations: null },
      deltas: deltasOf(text).map((delta) => ({ type: 'text_delta', text: delta })),
    });
  }
  for (const { id, name, json } of toolCalls) {
    const start = { type: 'tool_use', id, name, input: {}, caller: { type: 'direct' } };
    const { input } = toolCallOf(id, name, json);
    parts.push({
      whole: typeof input === 'object' ? { ...start, input } : start,
      start,
      deltas: ['', ...deltasOf(json)].map((delta) => ({ type: 'input_json_delta', partial_json: delta })),
    });
  }
  return parts;
}
