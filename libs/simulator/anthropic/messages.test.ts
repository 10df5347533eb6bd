import { describe, expect, test } from 'vitest';
import { AFTER_TWO_READS, connect, READ_SCHEMA, TWO_READS } from '../testing/clients.js';

const tool = { name: 'read', description: 'Reads.', input_schema: READ_SCHEMA };
const user = (content: any) => ({ role: 'user' as const, content });
const assistant = (content: any) => ({ role: 'assistant' as const, content });
const base = { model: 'm', max_tokens: 2000, system: 'Be brief.', tools: [tool], messages: [user('Look.')] };
const thinking = { type: 'enabled' as const, budget_tokens: 1024 };
const call = { type: 'tool_use', id: 'a', name: 'read', input: {} };
const result = (id: string, content = 'ok') => ({ type: 'tool_result', tool_use_id: id, content });
const text = (value: string) => ({ type: 'text' as const, text: value });
const marked = (value: string, ttl?: '1h') => ({
  ...text(value),
  cache_control: { type: 'ephemeral' as const, ttl },
});

describe.each([false, true])('stream: %s', (stream) => {
  async function start(model: Parameters<typeof connect>[0]) {
    const { anthropic, requests } = await connect(model);
    const { messages } = anthropic.beta;
    const send = (extra: object = {}) =>
      stream ? messages.stream({ ...base, ...extra }).finalMessage() : messages.create({ ...base, ...extra });
    return { send, requests };
  }

  test('thinking and parallel calls make the round trip', async () => {
    const { send, requests } = await start([TWO_READS, { text: 'Done.' }]);
    const first = await send({ thinking });
    expect(first.stop_reason).toBe('tool_use');
    const results = user([result('first', 'one'), result('second', 'two')]);
    const second = await send({ thinking, messages: [user('Look.'), assistant(first.content), results] });
    expect(second).toMatchObject({ stop_reason: 'end_turn', usage: { output_tokens: 2 } });
    expect(requests[1]).toMatchObject({ protocol: 'anthropic', stream, ...AFTER_TWO_READS });
  });

  test('a refusal, a cut-off call and a reply past max_tokens', async () => {
    const { send } = await start([
      { refusal: 'No.' },
      { ...TWO_READS, cutOff: true },
      { text: 'x'.repeat(99) },
    ]);
    expect(await send()).toMatchObject({ stop_reason: 'refusal', stop_details: { explanation: 'No.' } });
    const cut = await send();
    expect(cut.stop_reason).toBe('max_tokens');
    expect(cut.content.slice(2).map((block: any) => block.input)).toEqual([
      { path: 'src/first-file.js' },
      {},
    ]);
    expect(await send({ max_tokens: 2 })).toMatchObject({
      stop_reason: 'max_tokens',
      content: [text('xxxxxxxx')],
    });
  });

  test('compacts past the trigger, and then forgets what came before', async () => {
    const { send, requests } = await start(() => ({ text: 'Onward.' }));
    const managed = {
      betas: ['compact-2026-01-12'],
      context_management: {
        edits: [{ type: 'compact_20260112', trigger: { type: 'input_tokens', value: 50_000 } }],
      },
    };
    const long = user('word '.repeat(50_000));
    const first = await send({ ...managed, messages: [long] });
    expect(first.content.map(({ type }) => type)).toEqual(['compaction', 'text']);
    expect(first.usage.iterations?.[0]?.input_tokens).toBeGreaterThan(50_000);
    const second = await send({ ...managed, messages: [long, assistant(first.content), user('More.')] });
    expect(second.usage.input_tokens).toBeLessThan(500);
    expect(requests.map(({ compaction }) => compaction)).toEqual(['due', 'enabled']);
    expect(requests[1]?.messages.map(({ role }) => role)).toEqual(['compaction', 'assistant', 'user']);
  });

  test('compacts on demand into a signed block', async () => {
    const { send } = await start([{ compaction: 'So far.' }, { text: 'Onward.' }]);
    const betas = ['compact-2026-09-04'];
    const { content, stop_reason } = await send({ betas, compaction: { type: 'summarize' } });
    expect([stop_reason, content]).toMatchObject(['compaction', [{ content: 'So far.' }]]);
    const replay = (block: unknown) => send({ betas, messages: [assistant([block]), user('More.')] });
    await expect(replay({ ...content[0], content: 'Else.' })).rejects.toThrow('Invalid `signature`');
    expect((await replay(content[0])).stop_reason).toBe('end_turn');
  });
});

test('the cache writes at a breakpoint and reads only an identical prefix', async () => {
  const { anthropic } = await connect(() => ({ text: 'Yes.' }));
  const usage = async (extra: object) => (await anthropic.messages.create({ ...base, ...extra })).usage;
  const long = 'rule '.repeat(1000);
  const cached = { system: [marked(long)], cache_control: { type: 'ephemeral' } };

  expect(await usage({ system: long })).toMatchObject({ cache_creation_input_tokens: 0 });
  expect(await usage({ system: [marked('Too short.')] })).toMatchObject({ cache_creation_input_tokens: 0 });
  const first = await usage(cached);
  expect(first).toMatchObject({ input_tokens: 0, cache_read_input_tokens: 0 });
  expect(first.cache_creation_input_tokens).toBeGreaterThan(1250);

  const second = await usage({ ...cached, messages: [user('Look.'), assistant('Yes.'), user('Again.')] });
  expect(second.cache_read_input_tokens).toBe(first.cache_creation_input_tokens);
  expect(second.cache_creation_input_tokens).toBeGreaterThan(0);
  expect(await usage({ ...cached, tools: [{ ...tool, description: 'Other.' }] })).toMatchObject({
    cache_read_input_tokens: 0,
  });
  expect(await usage({ ...cached, model: 'other' })).toMatchObject({ cache_read_input_tokens: 0 });
});

const after = (...rest: object[]) => ({ messages: [user('Look.'), ...rest] });

test.each<[string, object]>([
  ['max_tokens: Field required', { max_tokens: undefined }],
  ['max_turns: Extra inputs are not permitted', { max_turns: 3 }],
  ['context_management: Extra inputs', { context_management: { edits: [] } }],
  ['at least one message', { messages: [] }],
  ['must be non-empty', { messages: [user([text('')])] }],
  ['non-whitespace', { messages: [user(' \n')] }],
  ['non-empty content', after(assistant([]), user('Hello?'))],
  ['without `tool_result` blocks', after(assistant([call]), user('Next.'))],
  [
    'without `tool_result` blocks immediately after',
    after(assistant([call]), user([text('Here:'), result('a')])),
  ],
  ['unexpected `tool_use_id`', after(assistant('Hm.'), user([result('a')]))],
  ['a single result', after(assistant([call]), user([result('a'), result('a')]))],
  ['ids must be unique', after(assistant([call, call]), user([result('a')]))],
  ['valid dictionary', after(assistant([{ ...call, input: '{' }]), user([result('a')]))],
  ['cannot be empty if `is_error`', after(assistant([call]), user([{ ...result('a', ''), is_error: true }]))],
  ['Tool names must be unique', { tools: [tool, tool] }],
  ['tools.0.name: String should match', { tools: [{ ...tool, name: 'read file' }] }],
  ['input_schema: Field required', { tools: [{ name: 'read' }] }],
  ['explicitly set to false', { tools: [{ ...tool, strict: true, input_schema: { type: 'object' } }] }],
  [
    'Found 5',
    { system: ['a', 'b', 'c', 'd'].map((value) => marked(value)), cache_control: { type: 'ephemeral' } },
  ],
  ['must not come after', { system: [marked('a'), marked('b', '1h')] }],
  [
    'Invalid `signature`',
    after(assistant([{ type: 'thinking', thinking: 'Hm.', signature: 'x' }]), user('So?')),
  ],
  ['must start with a thinking block', { thinking, ...after(assistant([call]), user([result('a')])) }],
  ['greater than `thinking.budget_tokens`', { thinking, max_tokens: 1024 }],
])('refuses: %s', async (message, extra) => {
  const { anthropic } = await connect([]);
  await expect(anthropic.messages.create({ ...base, ...extra }, { timeout: 60_000 })).rejects.toMatchObject({
    status: 400,
    error: {
      type: 'error',
      error: { type: 'invalid_request_error', message: expect.stringContaining(message) },
    },
  });
});

test('refuses a request with no version', async () => {
  const { anthropic } = await connect([]);
  const sent = anthropic.messages.create(base, { headers: { 'anthropic-version': null } });
  await expect(sent).rejects.toThrow('anthropic-version: header is required');
});
