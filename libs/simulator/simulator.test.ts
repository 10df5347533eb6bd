import { describe, expect, test, vi } from 'vitest';
import { type Clients, connect } from './testing/clients.js';

const messages = [{ role: 'user' as const, content: 'Hello.' }];
const text = 'A reply that is long enough to be sent in several deltas.';

type Open = (clients: Clients, options?: object) => Promise<AsyncIterable<any>>;

const PROTOCOLS: { path: string; open: Open; tooLong: string; failure: RegExp }[] = [
  {
    path: '/v1/messages',
    open: ({ anthropic }, options) =>
      anthropic.messages.create({ model: 'm', max_tokens: 99, messages, stream: true }, options),
    tooLong: 'prompt is too long',
    failure: /"input_tokens":[1-9].*overloaded_error/,
  },
  {
    path: '/v1/responses',
    open: ({ openai }, options) =>
      openai.responses.create({ model: 'm', input: messages, stream: true }, options),
    tooLong: 'context window',
    failure: /response\.failed.*"input_tokens":[1-9]/,
  },
  {
    path: '/v1/chat/completions',
    open: ({ openai }, options) =>
      openai.chat.completions.create({ model: 'm', messages, stream: true }, options),
    tooLong: 'context window',
    failure: /The server had an error/,
  },
];

async function drain(stream: AsyncIterable<unknown>) {
  let seen = '';
  try {
    for await (const event of stream) seen += JSON.stringify(event);
    return { seen, error: undefined };
  } catch (error) {
    return { seen, error: String(error) };
  }
}

describe.each(PROTOCOLS)('$path', ({ path, open, tooLong, failure }) => {
  test('takes only its own key', async () => {
    await expect(open(await connect([], { serverKey: 'other' }))).rejects.toMatchObject({ status: 401 });
    const { seen } = await drain(await open(await connect([{ text }], { serverKey: 'client-key' })));
    expect(seen).toContain('A reply');
  });

  test('marks every response as simulated, errors included', async () => {
    const { url } = await connect([{ text }]);
    const headers = { 'content-type': 'application/json', 'anthropic-version': '2023-06-01' };
    const keyed = { ...headers, authorization: 'Bearer k' };
    const fields = path === '/v1/responses' ? { input: messages } : { messages, max_tokens: 99 };
    const body = JSON.stringify({ model: 'm', ...fields });
    const responses = await Promise.all([
      fetch(url + path, { method: 'POST', headers: keyed, body }),
      fetch(url + path, { method: 'POST', headers, body }),
      fetch(url + path, { method: 'POST', headers: keyed, body: '{' }),
      fetch(url + path, { method: 'POST', headers: keyed, body: 'null' }),
      fetch(`${url}${path}/else`, { headers: keyed }),
    ]);
    expect(responses.map(({ status }) => status)).toEqual([200, 401, 400, 400, 404]);
    for (const response of responses) expect(response.headers.get('x-simulated-model')).toBe('true');
  });

  test.each([429, 500, 529])('status %i with Retry-After', async (status) => {
    const clients = await connect([
      { fault: { kind: 'status', status, message: 'Later.', retryAfterSeconds: 7 } },
    ]);
    const error = await open(clients).catch((thrown) => thrown);
    expect(error).toMatchObject({ status, message: expect.stringContaining('Later.') });
    expect(error.headers.get('retry-after')).toBe('7');
  });

  test('context too long', async () => {
    await expect(open(await connect([{ fault: { kind: 'context_too_long' } }]))).rejects.toThrow(tooLong);
  });

  test('a socket that closes midway', async () => {
    const clients = await connect([{ text, fault: { kind: 'broken_stream', by: 'socket' } }]);
    const { seen, error } = await drain(await open(clients));
    expect(seen).toContain('A reply');
    expect(seen).not.toContain('deltas.');
    expect(error).toBeDefined();
  });

  test('an error event midway', async () => {
    const clients = await connect([{ text, fault: { kind: 'broken_stream', by: 'error_event' } }]);
    const { seen, error } = await drain(await open(clients));
    expect(`${seen} ${error}`).toMatch(failure);
  });

  test('a hang lasts until the client cancels', async () => {
    const clients = await connect([
      { fault: { kind: 'hang' } },
      { text, fault: { kind: 'hang', midStream: true } },
    ]);
    const cancel = new AbortController();
    const silent = open(clients, { signal: cancel.signal }).catch(String);
    await vi.waitUntil(() => clients.requests.length === 1, { timeout: 60_000 });
    const stalled = drain(await open(clients, { signal: cancel.signal }));
    expect(
      await Promise.race([silent, stalled, new Promise((done) => setTimeout(done, 150, 'waiting'))]),
    ).toBe('waiting');
    cancel.abort();
    expect(await silent).toMatch(/abort/i);
    expect((await stalled).seen).not.toContain('deltas.');
  });

  test('a script that has run out is an error that is not retried', async () => {
    const clients = await connect([]);
    await expect(open(clients, { maxRetries: 2 })).rejects.toThrow('the script has 0 replies');
    expect(clients.requests).toHaveLength(1);
  });
});
