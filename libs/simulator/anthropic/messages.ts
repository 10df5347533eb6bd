import type { Message, ModelRequest } from '../model.js';
import { MINUTE_MS, type PromptBlock } from '../prompt-cache.js';
import { addToAssistant, type Endpoint } from '../protocol.js';
import { countTokens } from '../tokens.js';
import { renderMessage } from './render.js';
import {
  type Block,
  cacheControlOf,
  compactionEdit,
  type MessagesRequest,
  parseMessagesRequest,
} from './request.js';
import { checkRules, checkVersion } from './rules.js';

const DEFAULT_COMPACTION_TRIGGER = 150_000;
const LIFETIMES_MS = { '5m': 5 * MINUTE_MS, '1h': 60 * MINUTE_MS };

interface SpokenBlock {
  role: 'user' | 'assistant' | 'system';
  block: Block;
}

export const messagesEndpoint: Endpoint = (body, headers) => {
  checkVersion(headers);
  const request = parseMessagesRequest(body);
  checkRules(request, headers);

  const conversation = sinceCompaction(request);
  const prompt = promptOf(request, conversation);
  const inputTokens = prompt.reduce((sum, { text }) => sum + countTokens(text), 0);
  return {
    request: {
      protocol: 'anthropic',
      model: request.model,
      stream: request.stream,
      system: request.system.map(({ text }) => text).join('\n\n'),
      tools: request.tools.map(({ name, description = '', input_schema }) => ({
        name,
        description,
        parameters: input_schema,
      })),
      messages: messagesOf(conversation),
      compaction: compactionOf(request, inputTokens),
    },
    maxOutputTokens: request.max_tokens,
    render(answer, cache) {
      const { read, writes } = cache.atBreakpoints(request.model, prompt);
      const short = writes.get(LIFETIMES_MS['5m']) ?? 0;
      const long = writes.get(LIFETIMES_MS['1h']) ?? 0;
      return renderMessage(request, answer, {
        input_tokens: inputTokens - read - short - long,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: short + long,
        cache_creation: { ephemeral_5m_input_tokens: short, ephemeral_1h_input_tokens: long },
      });
    },
  };
};

function sinceCompaction({ messages }: MessagesRequest): SpokenBlock[] {
  const all = messages.flatMap(({ role, content }) => content.map((block) => ({ role, block })));
  return all.slice(
    Math.max(
      0,
      all.findLastIndex(({ block }) => block.type === 'compaction' && block.content),
    ),
  );
}

function compactionOf(request: MessagesRequest, inputTokens: number): ModelRequest['compaction'] {
  if (request.compaction) return 'demanded';
  const edit = compactionEdit(request);
  if (!edit) return 'off';
  return inputTokens > (edit.trigger?.value ?? DEFAULT_COMPACTION_TRIGGER) ? 'due' : 'enabled';
}

/** In the order in which the service builds its prefix: tools, system, messages. */
function promptOf(request: MessagesRequest, conversation: readonly SpokenBlock[]): PromptBlock[] {
  const parts = [
    ...request.tools,
    ...request.system,
    ...conversation.map(({ role, block }) => ({ role, ...block })),
  ];
  return parts.map((part, index) => {
    const mark = cacheControlOf(part) ?? (index === parts.length - 1 ? request.cache_control : undefined);
    return {
      text: JSON.stringify({ ...part, cache_control: undefined }),
      lifetimeMs: mark ? LIFETIMES_MS[mark.ttl ?? '5m'] : undefined,
    };
  });
}

function messagesOf(conversation: readonly SpokenBlock[]): Message[] {
  const messages: Message[] = [];
  for (const { role, block } of conversation) {
    switch (block.type) {
      case 'text':
        if (role === 'assistant') addToAssistant(messages, { text: block.text });
        else messages.push({ role, text: block.text });
        break;
      case 'thinking':
        addToAssistant(messages, { reasoning: block.thinking });
        break;
      case 'tool_use':
        addToAssistant(messages, { toolCall: { id: block.id, name: block.name, input: block.input } });
        break;
      case 'tool_result': {
        const { content = '', tool_use_id: callId, is_error: isError = false } = block;
        const text =
          typeof content === 'string'
            ? content
            : content.map((part) => (part.type === 'text' ? part.text : '')).join('');
        messages.push({ role: 'tool', callId, text, isError });
        break;
      }
      case 'compaction':
        if (block.content) messages.push({ role: 'compaction', text: block.content });
        break;
      default:
    }
  }
  return messages;
}
