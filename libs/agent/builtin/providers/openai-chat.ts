import { randomUUID } from 'node:crypto';
import type { ChatCompletionChunk, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import { disjointTokens, openaiClient } from './openai-client.js';
import {
  type Endpoint,
  type Exchange,
  isJsonObject,
  parseArguments,
  type Prefix,
  type Provider,
  type Reply,
  streamEnded,
} from './provider.js';

/** Not OpenAI's own: local servers stream reasoning under one of these, and read it back from the same. */
const REASONING_FIELDS = ['reasoning_content', 'reasoning'] as const;
type Reasoning = Partial<Record<(typeof REASONING_FIELDS)[number], string>>;

/** A budget needs some limit. A local server refuses one that its context can't hold, so this one is low. */
const DEFAULT_MAX_TOKENS = 8192;

function outputLimit(prefix: Prefix): number {
  return prefix.maxOutputTokens ?? DEFAULT_MAX_TOKENS;
}

interface Draft {
  text: string;
  refusal: string;
  reasoning: Reasoning;
  calls: Map<number, { id: string; name: string; json: string }>;
}

function extend(draft: Draft, delta: ChatCompletionChunk.Choice.Delta & Reasoning, exchange: Exchange): void {
  const streamed = (text: string | null | undefined): string => {
    exchange.streamed(text ?? '');
    return text ?? '';
  };
  draft.text += streamed(delta.content);
  draft.refusal += streamed(delta.refusal);
  for (const field of REASONING_FIELDS)
    if (delta[field]) draft.reasoning[field] = (draft.reasoning[field] ?? '') + streamed(delta[field]);
  for (const { index, id, function: part } of delta.tool_calls ?? []) {
    const call = draft.calls.get(index) ?? { id: id || `call_${randomUUID()}`, name: '', json: '' };
    draft.calls.set(index, {
      ...call,
      name: part?.name || call.name,
      json: call.json + streamed(part?.arguments),
    });
  }
}

function replyOf(draft: Draft, finishReason: string): Reply<ChatCompletionMessageParam> {
  const calls = [...draft.calls.values()].map(({ id, name, json }) => ({
    id,
    name,
    input: parseArguments(json),
  }));
  const toolCalls = calls.map(({ id, name, input }) => ({
    id,
    type: 'function' as const,
    // A server parses these again to fill its chat template, and refuses what is malformed.
    function: { name, arguments: JSON.stringify(isJsonObject(input) ? input : {}) },
  }));
  const ending = finishReason === 'length' ? 'cut_off' : 'complete';
  return {
    items: [
      {
        role: 'assistant',
        content: draft.text,
        ...draft.reasoning,
        ...(calls.length > 0 && { tool_calls: toolCalls }),
      },
    ],
    text: draft.text + draft.refusal,
    calls,
    ending: draft.refusal !== '' || finishReason === 'content_filter' ? 'refusal' : ending,
  };
}

export function openaiChat(endpoint: Endpoint): Provider<ChatCompletionMessageParam> {
  return {
    outputLimit,

    userTurn: (results, text) => [
      ...results.map(({ callId, output }) => ({
        role: 'tool' as const,
        tool_call_id: callId,
        content: output,
      })),
      ...(text === undefined ? [] : [{ role: 'user' as const, content: text }]),
    ],

    async complete(prefix, messages, exchange) {
      const chunks = await openaiClient(endpoint, exchange).chat.completions.create(
        {
          model: endpoint.model,
          stream: true,
          stream_options: { include_usage: true },
          // The older name, because it is the one that every local server knows.
          max_tokens: outputLimit(prefix),
          reasoning_effort: prefix.reasoningEffort,
          ...(prefix.tools.length > 0 && {
            tools: prefix.tools.map((tool) => ({ type: 'function', function: tool })),
          }),
          messages: [{ role: 'system', content: prefix.system }, ...messages],
        },
        { signal: exchange.signal },
      );
      const draft: Draft = { text: '', refusal: '', reasoning: {}, calls: new Map() };
      let finishReason: string | undefined;
      for await (const {
        choices: [choice],
        usage,
      } of chunks) {
        if (choice) extend(draft, choice.delta, exchange);
        finishReason = choice?.finish_reason ?? finishReason;
        if (usage)
          exchange.counted(
            disjointTokens(usage.prompt_tokens, usage.completion_tokens, usage.prompt_tokens_details),
            true,
          );
      }
      if (finishReason === undefined) throw streamEnded();
      return replyOf(draft, finishReason);
    },
  };
}
