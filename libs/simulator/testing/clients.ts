import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { onTestFinished } from 'vitest';
import type { Model, ModelRequest, Reply } from '../model.js';
import { scripted } from '../scripted.js';
import { startSimulator } from '../simulator.js';

/** A simulator for the current test, with both official clients pointed at it. */
export async function connect(model: Model | Reply[], { serverKey }: { serverKey?: string } = {}) {
  const requests: ModelRequest[] = [];
  const simulator = await startSimulator({
    model: Array.isArray(model) ? scripted(model) : model,
    apiKey: serverKey,
    onRequest: (request) => requests.push(request),
  });
  onTestFinished(() => simulator.close());
  const { url } = simulator;
  const options = { apiKey: 'client-key', maxRetries: 0 };
  return {
    url,
    requests,
    anthropic: new Anthropic({ ...options, baseURL: url }),
    openai: new OpenAI({ ...options, baseURL: `${url}/v1` }),
  };
}
export type Clients = Awaited<ReturnType<typeof connect>>;

export const READ_SCHEMA = {
  type: 'object' as const,
  properties: { path: { type: 'string' } },
  required: ['path'],
  additionalProperties: false,
};

export const TWO_READS = {
  reasoning: 'Both files matter here.',
  text: 'Reading both files 📄 at once.',
  toolCalls: [
    { id: 'first', name: 'read', input: { path: 'src/first-file.js' } },
    { id: 'second', name: 'read', input: { path: 'src/second-file.js' } },
  ],
};

/** What a model sees once a client has replayed TWO_READS and answered both calls. */
export const AFTER_TWO_READS = {
  system: 'Be brief.',
  tools: [{ name: 'read', description: 'Reads.', parameters: READ_SCHEMA }],
  messages: [
    { role: 'user', text: 'Look.' },
    { role: 'assistant', ...TWO_READS },
    { role: 'tool', callId: 'first', text: 'one' },
    { role: 'tool', callId: 'second', text: 'two' },
  ],
};
