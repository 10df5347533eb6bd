import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, onTestFinished } from 'vitest';
import { deskAt } from '../../apps/cli/live/desk.js';
import { LiveClient } from '../../apps/cli/live/live-client.js';
import { connectionTo } from '../../apps/cli/server/connect.js';
import type { Files } from './files.js';
import { scriptedAgent } from './live.js';
import { projectFiles } from './projects.js';
import { startServer, type TestProject, until } from './server.js';

export const LINES = Array.from({ length: 20 }, (_, at) => `line ${at}\r\n`).join('');

/** A server and a scripted model for this test file. `open` starts a live session, which lasts for the test. */
export async function liveSessions() {
  const [server, model] = await Promise.all([startServer(), scriptedAgent()]);
  beforeEach(() => {
    model.script.length = model.requests.length = 0;
  });

  const newProject = (files: Files = {}, on = server) =>
    on.project({ ...projectFiles({ agent: model.agent, tasks: { holdout: 1 } }), 'a.txt': LINES, ...files });

  async function open(project: TestProject, on = server) {
    const client = await LiveClient.open(await deskAt(connectionTo(on), project.folder), {});
    void client.follow();
    onTestFinished(() => client.close());
    const idle = () =>
      until(
        () => client.refresh(),
        () => !client.isRunning,
      );
    const file = (name: string) => path.join(project.folder, name);
    return {
      client,
      idle,
      file,
      read: (name: string) => readFileSync(file(name), 'utf8'),
      prompts: () => client.events.flatMap(({ event }) => (event.type === 'prompt' ? event.text : [])),
      /** Resolves with what the tools told the model during this prompt. */
      say: async (text: string, ...replies: typeof model.script) => {
        const from = client.events.length;
        model.script.push(...replies);
        await client.send(text);
        await idle();
        expect(client.state.latest?.error).toBeNull();
        return client.events
          .slice(from)
          .flatMap(({ event }) =>
            event.type === 'tool_result' && !event.stepOf && !event.parentCallId ? event.output.trim() : [],
          );
      },
    };
  }

  const lastSent = () => JSON.stringify(model.requests.at(-1)!.body);

  return { server, model, newProject, open, lastSent };
}
