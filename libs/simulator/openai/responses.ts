import type { Message } from '../model.js';
import { addToAssistant, type Endpoint, toolCallOf } from '../protocol.js';
import { unseal } from '../seal.js';
import { countTokens } from '../tokens.js';
import { checkedFunctions } from './functions.js';
import { parseOpenAiRequest } from './provider.js';
import { renderCompacted, renderResponse } from './responses-render.js';
import {
  type CompactRequest,
  compactRequestSchema,
  type Content,
  type Item,
  responsesRequestSchema,
  toolsOf,
} from './responses-request.js';
import { checkInput } from './responses-rules.js';

export const responsesEndpoint: Endpoint = (body) => {
  const request = parseOpenAiRequest(responsesRequestSchema, body);
  const offered = toolsOf(request);
  const tools = [
    ...checkedFunctions(offered.filter((tool) => tool.type === 'function')),
    // A custom tool takes free text, and so has no parameters.
    ...offered.flatMap((tool) =>
      tool.type === 'custom' ? { name: String(tool.name), description: '', parameters: null } : [],
    ),
  ];
  checkInput(request, request.store !== false);

  const { prompt, ...conversation } = conversationOf(request, request.tools);
  const [managed] = request.context_management ?? [];
  const due = countTokens(prompt) > (managed?.compact_threshold ?? Infinity);
  return {
    request: {
      ...conversation,
      protocol: 'responses',
      model: request.model,
      stream: request.stream ?? false,
      tools,
      compaction: due ? 'due' : managed ? 'enabled' : 'off',
    },
    maxOutputTokens: request.max_output_tokens ?? Infinity,
    render: (answer, cache) =>
      renderResponse(request, answer, {
        total: countTokens(prompt),
        cached: cache.automatically(request.model, prompt),
      }),
  };
};

export const compactEndpoint: Endpoint = (body) => {
  const request = parseOpenAiRequest(compactRequestSchema, body);
  checkInput(request, true);

  const { prompt, system, messages } = conversationOf(request, []);
  const userTexts = messages.filter(({ role }) => role === 'user').map(({ text }) => text);
  return {
    request: {
      protocol: 'responses',
      model: request.model,
      stream: false,
      system,
      tools: [],
      messages,
      compaction: 'demanded',
    },
    maxOutputTokens: Infinity,
    render: (answer, cache) =>
      renderCompacted(userTexts, answer, {
        total: countTokens(prompt),
        cached: cache.automatically(request.model, prompt),
      }),
  };
};

function textOf(content: Content): string {
  return content.map(({ text, refusal }) => text ?? refusal ?? '').join('\n');
}

function conversationOf(
  { input, instructions }: CompactRequest,
  tools: readonly object[],
): { system: string; messages: Message[]; prompt: string } {
  // A compaction stands for the model's side of what precedes it; what the caller said stays.
  const compacted = input.findLastIndex(({ type }) => type === 'compaction');
  const items = input.filter(
    (item, index) => index >= compacted || ('role' in item && item.role !== 'assistant'),
  );

  const system = instructions ? [instructions] : [];
  const messages: Message[] = [];
  for (const item of items) {
    const instructs =
      'role' in item &&
      item.type !== 'additional_tools' &&
      (item.role === 'system' || item.role === 'developer');
    if (instructs && messages.length === 0) system.push(textOf(item.content));
    else addItem(messages, item);
  }
  return { system: system.join('\n\n'), messages, prompt: JSON.stringify([tools, instructions, ...items]) };
}

function addItem(messages: Message[], item: Item): void {
  switch (item.type) {
    case 'function_call':
      addToAssistant(messages, { toolCall: toolCallOf(item.call_id, item.name, item.arguments) });
      break;
    case 'custom_tool_call':
      addToAssistant(messages, { toolCall: { id: item.call_id, name: item.name, input: item.input } });
      break;
    case 'additional_tools':
      break;
    case 'function_call_output':
    case 'custom_tool_call_output':
      messages.push({ role: 'tool', callId: item.call_id, text: textOf(item.output), isError: false });
      break;
    case 'reasoning':
      addToAssistant(messages, {
        reasoning: unseal(item.encrypted_content ?? '') ?? item.summary.map(({ text }) => text).join(''),
      });
      break;
    case 'compaction':
      messages.push({ role: 'compaction', text: unseal(item.encrypted_content) ?? '' });
      break;
    default:
      if (item.role === 'assistant') addToAssistant(messages, { text: textOf(item.content) });
      else messages.push({ role: item.role === 'user' ? 'user' : 'system', text: textOf(item.content) });
  }
}
