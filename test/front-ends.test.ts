import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { execa } from 'execa';
import { beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { call } from '#agent/testing/play';
import { BARE_ENV, BIN } from './support/cli.js';
import { tempFolder } from './support/files.js';
import { scriptedAgent } from './support/live.js';
import { projectFiles } from './support/projects.js';
import { findProgram, requires } from './support/requires.js';
import { startServer, type TestServer } from './support/server.js';
import { inTerminal } from './support/terminal.js';

const SHOUT = {
  kind: 'script_tool',
  name: 'shout',
  description: 'Shouts.',
  language: 'bash',
  script: 'echo LOUD',
};
const EDIT = call('edit', { path: 'src/a.txt', oldText: 'one', newText: 'two' });
const TODO = call('todo', { items: [{ text: 'Feed the zebra', status: 'in_progress' }] });

let server: TestServer;
let model: Awaited<ReturnType<typeof scriptedAgent>>;

beforeAll(async () => {
  [server, model] = await Promise.all([startServer(), scriptedAgent()]);
});
beforeEach(() => {
  model.script.length = model.requests.length = 0;
});

async function newProject() {
  const project = await server.project({ ...projectFiles({ agent: model.agent }), 'src/a.txt': 'one\n' });
  return { ...project, read: () => readFileSync(path.join(project.folder, 'src/a.txt'), 'utf8') };
}

describe('pawl chat', () => {
  it("carries a day's work, from the first prompt to resuming", async (context) => {
    requires(context, findProgram('tmux'), 'tmux');
    const project = await newProject();
    const { shows, enter, press, tmux, screen } = await inTerminal(project.place, 'chat');
    await shows('? for help');
    await press('?');
    await shows('[Help]');
    await press('q');

    model.script.push(TODO, EDIT, {
      text: 'A **bold** start that never gets to its end',
      fault: { kind: 'hang', midStream: true },
    });
    await press('Change @a.tx');
    await shows('src/a.txt');
    await press('Tab');
    await shows('Change @src/a.txt');
    await press('Enter');
    await shows(/edit src\/a.txt\n +-one\n +\+two[^]*A bold start[^]*\[>\] Feed the zebra/);
    for (const text of ['Second', 'First', '/queue']) await enter(text);
    await shows(/1\. Second\n.*2\. First/);
    await press(']');
    await shows(/1\. First\n.*2\. Second/);
    await press('q', 'Escape');
    await shows('The user interrupted');

    await enter(`/model openai other ${model.url}/v1`);
    await shows('other ·');
    model.script.push(
      call('grow', { payload: SHOUT }),
      call('use_tool', { name: 'shout' }),
      call('evolve', { artifact: 'tool:shout', description: 'Shout more' }),
    );
    await enter('Grow a tool');
    await shows(/> First[^]*> Second\s+Done[^]*Changes are waiting/);
    expect(model.requests.at(-1)).toMatchObject({ protocol: 'responses' });

    await press('C-f');
    await shows('Flagged');
    expect(JSON.stringify(await project.get('/mistakes'))).toContain('flagged this reply');
    await press('Tab', 'C-o', '/', 'LOUD', 'Enter', 'n', 'Enter');
    await shows(/use_tool shout[^]*\n +LOUD/);
    await press('q', 'q', 'Tab');
    await shows('src/a.txt +1 -1');
    await press('Tab', 'Tab');
    await shows(/tool:shout[^]*is proposed: Shout more/);

    await tmux('resize-window', '-x', '140', '-y', '40');
    await shows('─'.repeat(140));
    expect((await screen()).split('\n').at(39)).toMatch(/^other · context [1-9].* · cache /);
    await enter('/accept');
    await shows('are in your checkout');
    expect(project.read()).toBe('two\n');
    await press('C-d');
    await shows(/pawl chat --resume \w{8}\nexit 0/);

    const again = await inTerminal(project.place, 'chat', '--resume');
    await again.shows('> Second');
    model.script.push(call('use_tool', { name: 'shout' }), { text: 'Back again.' });
    await again.enter('Once more');
    await again.shows(/✓ use_tool shout\s+Back again/);
    await (await inTerminal(project.place, 'chat')).shows('other ·');
  });

  it('lets no escape code of a tool or a model through, and needs no colour', async (context) => {
    requires(context, findProgram('tmux'), 'tmux');
    const { place } = await newProject();
    const { shows, enter, press, tmux, screen } = await inTerminal(
      { ...place, env: { ...place.env, NO_COLOR: '1' } },
      'chat',
    );
    const title = '\x1b]2;taken\x07\x1b[31m';
    model.script.push(
      call('bash', { command: `echo '${title}'; exit 1` }),
      call('write', { path: `x${title}`, content: title }),
      call('todo', { items: [{ text: title, status: 'pending' }] }),
      { text: `${title} &#27;[32m [here](http://example.com/hidden) ${'漢'.repeat(60)} end` },
    );
    await shows('? for help');
    await enter('Go');
    await shows(/\\u001b\]2;taken[^]*example\.com\/hidden[^]*Changes are waiting/);
    for (let tab = 0; tab < 3; tab++) {
      // Reverse video, and its end, are the cursor.
      expect((await screen('-e')).replaceAll('\x1b[7m', '').replaceAll('\x1b[0m', '')).not.toMatch(
        /\[3[1-7]m(?<!\\u001b....|&#27;....)/,
      );
      await press('Tab');
    }
    expect(await tmux('display-message', '-p', '#{pane_title}')).not.toContain('taken');
  });

  it('has a demo that needs no key and no project', async (context) => {
    requires(context, findProgram('tmux'), 'tmux');
    const { place } = await newProject();
    const { shows, press } = await inTerminal({ ...place, cwd: tempFolder() }, 'chat', '--demo');
    await shows('? for help');
    await press('Enter');
    await shows(/gen 1 \[simulated\][^]*Changes are waiting/);
  });
});

describe('pawl acp', () => {
  const schema = createRequire(import.meta.url)('@agentclientprotocol/sdk/schema/v1/schema.json');
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(schema, 'acp');
  /** The schema's own top level takes any extension, so each message is held to the type of its method. */
  const typeOf = (method: string, kind: string) =>
    Object.keys(schema.$defs).find(
      (name) => schema.$defs[name]['x-method'] === method && new RegExp(`(${kind})$`).test(name),
    );

  async function asEditor(
    project: Awaited<ReturnType<typeof newProject>>,
    work: (agent: any, updates: any[]) => Promise<void>,
  ) {
    const child = execa(process.execPath, [BIN, 'acp'], {
      cwd: tempFolder(),
      env: { ...BARE_ENV, ...project.place.env },
      extendEnv: false,
      reject: false,
    });
    const updates: any[] = [];
    const asked = new Map<unknown, string>();
    const wire = ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as any);
    const out = new TransformStream({
      transform(message, stream) {
        if (message.method) asked.set(message.id, message.method);
        stream.enqueue(message);
      },
    });
    out.readable.pipeTo(wire.writable).catch(() => undefined);
    await client()
      .onNotification(methods.client.session.update, ({ params }) => void updates.push(params.update))
      .onRequest(methods.client.session.requestPermission, ({ params }) => {
        updates.push({ permission: params.toolCall.content, before: project.read() });
        return { outcome: { outcome: 'selected', optionId: 'accept' } };
      })
      .connectWith({ readable: wire.readable, writable: out.writable }, async (agent) => {
        await agent.request(methods.agent.initialize, { protocolVersion: PROTOCOL_VERSION });
        await work(agent, updates);
      });
    child.stdin.end();
    const { stdout, exitCode } = await child;
    expect(exitCode).toBe(0);
    const messages = stdout.split('\n').map((line) => JSON.parse(line));
    for (const { id, method, params, result, error } of messages) {
      const type = error
        ? 'Error'
        : method
          ? typeOf(method, 'Request|Notification')
          : typeOf(asked.get(id)!, 'Response');
      expect(
        ajv.validate(`acp#/$defs/${type}`, error ?? params ?? result),
        `${type}: ${ajv.errorsText()}`,
      ).toBe(true);
    }
  }

  it('serves a session to an editor, in messages that fit the schema', async () => {
    const project = await newProject();
    const place = { cwd: project.folder, mcpServers: [] };
    const file = path.join(project.folder, 'src/a.txt');
    let sessionId = '';
    const prompt = (text: string) => ({
      sessionId,
      prompt: [
        { type: 'text', text },
        { type: 'resource_link', name: 'a', uri: `file://${file}` },
      ],
    });
    const spoken = (updates: any[], kind = 'agent') =>
      updates
        .flatMap((one) => (one.sessionUpdate === `${kind}_message_chunk` ? one.content.text : []))
        .join('');

    await asEditor(project, async (agent, updates) => {
      await expect(agent.request('session/new', { ...place, cwd: tempFolder() })).rejects.toThrow(
        'pawl.yaml',
      );
      ({ sessionId } = await agent.request('session/new', place));
      model.script.push(TODO, EDIT, { text: 'It is two now.' });
      expect(await agent.request('session/prompt', prompt('Change'))).toEqual({ stopReason: 'end_turn' });
      expect(model.requests[0]!.messages[0]!.text).toBe('Change\n@src/a.txt');
      expect(spoken(updates)).toBe('It is two now.');
      expect(updates).toEqual(
        expect.arrayContaining([
          {
            sessionUpdate: 'plan',
            entries: [{ content: 'Feed the zebra', status: 'in_progress', priority: 'medium' }],
          },
          expect.objectContaining({
            kind: 'edit',
            content: [{ type: 'diff', path: file, oldText: 'one', newText: 'two' }],
          }),
          { permission: [{ type: 'diff', path: file, oldText: 'one\n', newText: 'two\n' }], before: 'one\n' },
        ]),
      );
      expect(project.read()).toBe('two\n');

      await agent.request('session/set_config_option', { sessionId, configId: 'effort', value: 'low' });
      model.script.push({ text: 'Streamed before the end of it', fault: { kind: 'hang', midStream: true } });
      const answer = agent.request('session/prompt', prompt('Slowly'));
      await expect.poll(() => spoken(updates), { timeout: 60_000 }).toContain('Streamed');
      await agent.notify('session/cancel', { sessionId });
      expect(await answer).toEqual({ stopReason: 'cancelled' });
    });

    await asEditor(project, async (agent, updates) => {
      expect((await agent.request('session/list', { cwd: project.folder })).sessions).toMatchObject([
        { sessionId },
      ]);
      const { configOptions } = await agent.request('session/load', { ...place, sessionId });
      expect(configOptions).toMatchObject([{ category: 'model' }, { currentValue: 'low' }]);
      expect([spoken(updates, 'user'), spoken(updates)]).toEqual([
        expect.stringMatching(/Change[^]*Slowly/),
        'It is two now.',
      ]);
    });
  });
});
