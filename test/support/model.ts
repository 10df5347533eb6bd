import type { Model, ModelRequest, Reply } from '#simulator/model';
import { startSimulator } from '#simulator/simulator';
import { atEnd } from './files.js';

/** The simulator, and the built-in agent's config for it. `model` can be changed at any time. */
export async function simulatedAgent(model: Model) {
  const requests: ModelRequest[] = [];
  const simulator = await startSimulator({
    model: (request) => handle.model(request),
    onRequest: (request) => void requests.push(request),
  });
  atEnd(() => simulator.close());
  const agent = {
    kind: 'builtin',
    provider: 'anthropic',
    model: 'sim',
    baseUrl: simulator.url,
    simulated: true,
  };
  const handle = { model, requests, agent, url: simulator.url };
  return handle;
}

export const isFirstTurn = ({ messages }: ModelRequest) => !messages.some(({ role }) => role === 'assistant');

/** For the tasks of `taskFiles`. */
export const SOLVE: Reply = {
  toolCalls: [{ name: 'write', input: { path: 'answer.txt', content: 'right\n' } }],
};
export const DONE: Reply = { text: 'Done.' };
export const taskOf = ({ messages }: ModelRequest) => /Answer ([\w-]+)\./.exec(messages[0]!.text)![1]!;
