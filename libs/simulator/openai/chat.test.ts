import { describe, expect, test } from 'vitest';
import { AFTER_TWO_READS, connect, READ_SCHEMA, TWO_READS } from '../testing/clients.js';

const tool = {
  type: 'function' as const,
  function: { name: 'read', description: 'Reads.', parameters: READ_SCHEMA },
};
const opening = [
  { role: 'system' as const, content: 'Be brief.' },
  { role: 'user' as const, content: 'Look.' },
];
const base = { model: 'm', tools: [tool], messages: opening };
const result = (id: string, content = 'ok') => ({ role: 'tool', tool_call_id: id, content });

describe.each([false, true])('stream: %s', (stream) => {
  async function start(model: Parameters<typeof connect>[0]) {
    const { openai, requests } = await connect(model);
    const { completions } = openai.chat;
    const send = (extra: object = {}) =>
      stream
        ? completions
            .stream({ ...base, ...extra, stream_options: { include_usage: true } })
            .finalChatCompletion()
        : completions.create({ ...base, ...extra });
    return { send, requests };
  }

  test('parallel calls make the round trip', async () => {
    const { send, requests } = await start([TWO_READS, { text: 'Done.' }]);
    const [first] = (await send()).choices;
    expect(first?.finish_reason).toBe('tool_calls');
    // The SDK's helper keeps only the last delta of a field that it does not know.
    const turn = { ...first?.message, reasoning_content: TWO_READS.reasoning };
    const second = await send({
      messages: [...opening, turn, result('first', 'one'), result('second', 'two')],
    });
    expect(second).toMatchObject({
      choices: [{ message: { content: 'Done.' } }],
      usage: { completion_tokens: 2 },
    });
    expect(requests[1]).toMatchObject({ protocol: 'chat', stream, ...AFTER_TWO_READS });
  });

  test('a refusal and a cut-off call', async () => {
    const { send } = await start([{ refusal: 'No.' }, { ...TWO_READS, cutOff: true }]);
    expect((await send()).choices[0]?.message).toMatchObject({ content: null, refusal: 'No.' });
    const [cut] = (await send()).choices;
    expect(cut?.finish_reason).toBe('length');
    expect(cut?.message.tool_calls?.[1]).toMatchObject({ function: { arguments: '{"path":"src/s' } });
  });
});

const calling = {
  role: 'assistant',
  tool_calls: [{ id: 'a', type: 'function', function: { name: 'read', arguments: '{}' } }],
};

test.each<[string, object]>([
  ["Unknown parameter: 'input'", { input: 'Look.' }],
  ['did not have response messages: a', { messages: [...opening, calling] }],
  ["'b' not found", { messages: [...opening, calling, result('a'), result('b')] }],
  ['needs content or tool_calls', { messages: [...opening, { role: 'assistant', content: null }] }],
  ["Invalid 'tools'", { tools: [] }],
  ["only allowed when 'stream' is enabled", { stream_options: { include_usage: true } }],
])('refuses: %s', async (message, extra) => {
  const { openai } = await connect([]);
  const sent = openai.chat.completions.create({ ...base, ...extra });
  await expect(sent).rejects.toMatchObject({ status: 400, message: expect.stringContaining(message) });
});
