import { describe, expect, test } from 'vitest';
import { AFTER_TWO_READS, connect, READ_SCHEMA, TWO_READS } from '../testing/clients.js';

const tool = {
  type: 'function' as const,
  name: 'read',
  description: 'Reads.',
  parameters: READ_SCHEMA,
  strict: true,
};
const look = { role: 'user' as const, content: 'Look.' };
const base = {
  model: 'm',
  instructions: 'Be brief.',
  tools: [tool],
  input: [look],
  store: false,
};
const output = (id: string, text = 'ok') => ({ type: 'function_call_output', call_id: id, output: text });
const outputs = [output('first', 'one'), output('second', 'two')];

describe.each([false, true])('stream: %s', (stream) => {
  async function start(model: Parameters<typeof connect>[0]) {
    const { openai, requests } = await connect(model);
    async function send(extra: object = {}) {
      if (!stream) return openai.responses.create({ ...base, ...extra });
      for await (const event of await openai.responses.create({ ...base, ...extra, stream })) {
        if (event.type === 'response.completed' || event.type === 'response.incomplete')
          return event.response;
      }
      throw new Error('the stream had no last event');
    }
    return { send, requests };
  }

  test('reasoning and parallel calls make the round trip', async () => {
    const { send, requests } = await start([TWO_READS, { text: 'Done.' }]);
    const first = await send();
    const second = await send({ input: [look, ...first.output, ...outputs] });
    expect(second).toMatchObject({ status: 'completed', output: [{ content: [{ text: 'Done.' }] }] });
    expect(requests[1]).toMatchObject({ protocol: 'responses', stream, ...AFTER_TWO_READS });
  });

  test('a refusal and a cut-off call', async () => {
    const { send } = await start([{ refusal: 'No.' }, { ...TWO_READS, cutOff: true }]);
    expect((await send()).output).toMatchObject([{ content: [{ type: 'refusal', refusal: 'No.' }] }]);
    const cut = await send();
    expect(cut).toMatchObject({ status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } });
    expect(cut.output.at(-1)).toMatchObject({ status: 'incomplete', arguments: '{"path":"src/s' });
  });

  test('compacts past the threshold', async () => {
    const { send, requests } = await start(() => ({ text: 'Onward.' }));
    const managed = { context_management: [{ type: 'compaction', compact_threshold: 1000 }] };
    const input = [look, { role: 'assistant', content: 'word '.repeat(1000) }];
    const first = await send({ ...managed, input });
    expect(first.output.map(({ type }) => type)).toEqual(['compaction', 'message']);
    await send({ ...managed, input: [...input, ...first.output, look] });
    expect(requests.map(({ compaction }) => compaction)).toEqual(['due', 'enabled']);
  });
});

test("the SDK's stream helper can follow every delta", async () => {
  const { openai } = await connect([TWO_READS]);
  const snapshots: string[] = [];
  const stream = openai.responses.stream(base);
  stream.on('response.output_text.delta', ({ snapshot }) => snapshots.push(snapshot));
  stream.on('response.function_call_arguments.delta', ({ snapshot }) => snapshots.push(snapshot));
  await stream.done();
  expect(snapshots).toEqual(expect.arrayContaining([TWO_READS.text, '{"path":"src/second-file.js"}']));
});

test('the compact endpoint gives items that carry the summary', async () => {
  const { openai, requests } = await connect([{ compaction: 'So far.' }, { text: 'Onward.' }]);
  const compacted = await openai.responses.compact({
    model: 'm',
    input: [look, { role: 'assistant', content: 'Hm.' }],
  });
  await openai.responses.create({ ...base, input: compacted.output as any });
  expect(requests[1]?.messages).toEqual([
    { role: 'user', text: 'Look.' },
    { role: 'compaction', text: 'So far.' },
  ]);
});

test('a repeated prefix is read from the cache, in steps of 128 tokens', async () => {
  const { openai } = await connect(() => ({ text: 'Yes.' }));
  const cached = async (instructions: string, input: string) =>
    (await openai.responses.create({ ...base, instructions, input })).usage?.input_tokens_details
      .cached_tokens;
  const long = 'rule '.repeat(1000);
  expect([await cached('Short.', 'a'), await cached('Short.', 'a')]).toEqual([0, 0]);
  expect([await cached(long, 'a'), await cached(long, 'b'), await cached(`x${long}`, 'a')]).toEqual([
    0, 1280, 0,
  ]);
});

test.each<[string, number, (items: any[]) => object[]]>([
  ["without its required 'reasoning' item", 400, ([, ...rest]) => [...rest, ...outputs]],
  ['without its required following item', 400, ([reasoning]) => [reasoning, look]],
  [
    'could not be verified',
    400,
    ([first, ...rest]) => [{ ...first, encrypted_content: `A${first.encrypted_content}` }, ...rest],
  ],
  ['Items are not persisted', 404, ([first, ...rest]) => [{ ...first, encrypted_content: null }, ...rest]],
  ['No tool output found for function call second', 400, (items) => [...items, output('first')]],
  ['No tool call found', 400, (items) => [...items, ...outputs, output('third')]],
  ['Duplicate item', 400, (items) => [...items, ...outputs, items[1]]],
])('refuses a replay: %s', async (message, status, alter) => {
  const { openai } = await connect([TWO_READS]);
  const first = await openai.responses.create(base);
  const sent = openai.responses.create({ ...base, input: [look, ...alter(first.output)] as any });
  await expect(sent).rejects.toMatchObject({ status, message: expect.stringContaining(message) });
});

const nested = (inner: object) => ({
  tools: [{ ...tool, parameters: { ...READ_SCHEMA, properties: { path: inner } } }],
});

test.each<[string, object]>([
  ["Missing required parameter: 'model'", { model: undefined }],
  ["Unknown parameter: 'max_tokens'", { max_tokens: 100 }],
  ["Invalid 'max_output_tokens'", { max_output_tokens: 1 }],
  ["Invalid 'tools[0].name'", { tools: [{ ...tool, name: 'read file' }] }],
  ['Duplicate function name', { tools: [tool, tool] }],
  ["Missing 'path'", { tools: [{ ...tool, parameters: { ...READ_SCHEMA, required: [] } }] }],
  ["('properties', 'path'), 'additionalProperties'", nested({ type: 'object' })],
  ["'oneOf' is not permitted", nested({ oneOf: [] })],
  [
    "Invalid value: 'input_text'",
    { input: [{ role: 'assistant', content: [{ type: 'input_text', text: 'Hm.' }] }] },
  ],
  ['Previous response', { previous_response_id: 'resp_1' }],
])('refuses: %s', async (message, extra) => {
  const { openai } = await connect([]);
  await expect(openai.responses.create({ ...base, ...extra })).rejects.toMatchObject({
    status: 400,
    error: { type: 'invalid_request_error', message: expect.stringContaining(message) },
  });
});
