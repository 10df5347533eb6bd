import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { baseUrlAt, type Provider } from '#core/agents/fields';
import { callOf, type ModelCall, targetOf } from './request.js';

const MAX_BODY_BYTES = 32 * 2 ** 20;
const MAX_CONNECTIONS = 32;

/** A loopback server on the worker, through which one session calls its model. */
export interface RouteServer {
  /** As `agent.network` would list it. */
  host: string;
  /** The base URL, as the provider's SDK takes it. */
  url: string;
  /** The key that the agent is given. It works only on this port, which other users of the machine can reach too. */
  placeholder: string;
  serve(handler: (call: ModelCall, response: ServerResponse) => Promise<void>): void;
  close(): Promise<void>;
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) response.destroy();
  else {
    response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
    response.end(JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }));
  }
}

async function bodyOf(incoming: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size <= MAX_BODY_BYTES ? Buffer.concat(chunks) : undefined;
}

export async function openRouteServer(provider: Provider): Promise<RouteServer> {
  const placeholder = `pawl-${randomUUID()}`;
  const server = createServer();
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function admit(incoming: IncomingMessage, response: ServerResponse): Promise<ModelCall | void> {
    const { method, url = '', headers } = incoming;
    const target = method === 'POST' && targetOf(provider, url);
    if (!target) return refuse(response, 404, "Pawl's route forwards model calls only.");
    if (headers['x-api-key'] !== placeholder && headers.authorization !== `Bearer ${placeholder}`)
      return refuse(response, 401, 'Use the key that Pawl put in the environment.');
    const body = await bodyOf(incoming);
    return body ? callOf(target, headers, body) : refuse(response, 413, 'The request is too large.');
  }

  return {
    host,
    url: baseUrlAt(`http://${host}`, provider),
    placeholder,
    serve(handler) {
      server.on('request', (incoming: IncomingMessage, response: ServerResponse) => {
        admit(incoming, response)
          .then((call) => call && handler(call, response))
          .catch(() => refuse(response, 400, 'That is no model request in plain JSON.'));
      });
    },
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
