import { ApiError, firstRepeat } from '../protocol.js';
import { unseal } from '../seal.js';
import { reasoningIdOf } from './responses-render.js';
import type { CompactRequest, Item } from './responses-request.js';

function refuse(message: string, code?: string): never {
  throw new ApiError(400, message, { param: 'input', code });
}

export function checkInput({ input, previous_response_id: previous }: CompactRequest, stored: boolean): void {
  // The simulator keeps no responses, so every id is one that the service would not find.
  if (previous) {
    const detail = { param: 'previous_response_id', code: 'previous_response_not_found' };
    throw new ApiError(400, `Previous response with id '${previous}' not found.`, detail);
  }
  const ids = input.flatMap(({ id }) => id ?? []);
  const repeated = firstRepeat(ids);
  if (repeated)
    refuse(`Duplicate item found with id ${repeated}. Remove duplicate items from your input and try again.`);

  const present = new Set(ids);
  for (const [index, item] of input.entries()) {
    const reasoningId = item.id ? reasoningIdOf(item.id) : undefined;
    if (reasoningId && !present.has(reasoningId)) {
      refuse(
        `Item '${item.id}' of type '${item.type ?? 'message'}' was provided without its required 'reasoning' item: '${reasoningId}'.`,
      );
    }
    checkItem(item, input[index + 1], stored);
  }
  checkCalls(input);
}

function checkItem(item: Item, next: Item | undefined, stored: boolean): void {
  if (
    'encrypted_content' in item &&
    typeof item.encrypted_content === 'string' &&
    unseal(item.encrypted_content) === undefined
  ) {
    refuse(`The encrypted content for item ${item.id} could not be verified.`, 'invalid_encrypted_content');
  }
  if (item.type === 'reasoning') {
    if (!stored && !item.encrypted_content) {
      throw new ApiError(
        404,
        `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`,
        { param: 'input' },
      );
    }
    if (!next || ('role' in next && next.role !== 'assistant')) {
      refuse(`Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
    }
  }
  if ('role' in item && item.type !== 'additional_tools') {
    const allowed =
      item.role === 'assistant' ? ['output_text', 'refusal'] : ['input_text', 'input_image', 'input_file'];
    const wrong = item.content.find(({ type }) => type !== 'plain' && !allowed.includes(type));
    if (wrong)
      refuse(
        `Invalid value: '${wrong.type}'. Supported values are: '${allowed.join("', '")}'.`,
        'invalid_value',
      );
  }
}

function checkCalls(input: readonly Item[]): void {
  const called = new Set<string>();
  const open = new Set<string>();
  for (const item of input) {
    if (item.type === 'function_call' || item.type === 'custom_tool_call') {
      called.add(item.call_id);
      open.add(item.call_id);
    } else if ('output' in item) {
      if (!called.has(item.call_id))
        refuse(`No tool call found for function call output with call_id ${item.call_id}.`);
      open.delete(item.call_id);
    }
  }
  const [unanswered] = open;
  if (unanswered) refuse(`No tool output found for function call ${unanswered}.`);
}
