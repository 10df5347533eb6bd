import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { call, resultsIn } from '#agent/testing/play';
import { ClaimService } from '#governance/workers/claim-service';
import { deskAt } from '../apps/cli/live/desk.js';
import { LiveClient } from '../apps/cli/live/live-client.js';
import { connectionTo } from '../apps/cli/server/connect.js';
import { background } from './support/cli.js';
import { held } from './support/live.js';
import { LINES, liveSessions } from './support/live-sessions.js';
import { procedure } from './support/projects.js';
import { findProgram, requires } from './support/requires.js';
import { startServer, until } from './support/server.js';

const SHOUT = {
  kind: 'script_tool',
  name: 'shout',
  description: 'Shouts.',
  language: 'bash',
  script: 'echo LOUD',
};
const shell = (command: string) => call('shell', { command });

const { server, model, newProject, open, lastSent } = await liveSessions();

describe('a live session', () => {
  it('keeps its kernel, background jobs, growth and cached prefix between prompts', async (context) => {
    requires(context, findProgram('python3'), 'Python');
    const { say, client } = await open(await newProject());
    await say(
      'One',
      call('python', { code: 'x = 41' }),
      shell('sleep 600 & job=$!'),
      call('grow', { payload: SHOUT }),
    );
    const before: any = model.requests.at(-1)!.body;
    const results = await say(
      'Two',
      call('python', { code: 'print(x + 1)' }),
      shell('kill -0 $job && echo alive'),
      call('use_tool', { name: 'shout' }),
    );
    expect(results).toEqual(['42', 'alive', 'LOUD']);

    const after: any = model.requests.at(-1)!.body;
    const bytes = (value: unknown) =>
      JSON.stringify(value, (key, inner) => (key === 'cache_control' ? undefined : inner));
    expect(JSON.stringify([after.tools, after.system])).toBe(JSON.stringify([before.tools, before.system]));
    expect(bytes(after.messages.slice(0, before.messages.length))).toBe(bytes(before.messages));
    const opening = client.events.find(
      ({ sessionId, event }) => sessionId === client.state.latest!.id && event.type === 'model_reply',
    )!;
    expect((opening.event as any).usage.cacheReadTokens).toBeGreaterThan(1000);
    expect(await client.exchange()).toContain('print(x + 1)');
  });

  it("starts from the uncommitted files, and gives its changes back beside the user's own", async () => {
    const project = await newProject({ '.gitignore': 'secret\n', 'gone.txt': 'x' });
    const { say, client, file, read } = await open(project);
    writeFileSync(file('new.txt'), 'uncommitted');
    writeFileSync(file('secret'), 'ignored');
    writeFileSync(file('suite/holdout-0/hidden/more.txt'), 'an answer');
    rmSync(file('gone.txt'));
    const [seen] = await say(
      'Work',
      shell(
        'ls; sed -i "s/line 1\\r/agent\\r/" a.txt; printf "\\351\\n" > latin; printf "\\0\\1" > run; chmod +x run; git commit -qam mine',
      ),
    );
    expect(seen!.split('\n').slice(0, 3)).toEqual(['a.txt', 'new.txt', 'pawl.yaml']);
    expect(seen).not.toMatch(/secret|suite|gone/);
    expect(read('a.txt'), 'nothing is written before it is accepted').toBe(LINES);

    writeFileSync(file('a.txt'), LINES.replace('line 15', 'user'));
    await client.accept();
    expect(read('a.txt')).toBe(LINES.replace('line 1\r', 'agent\r').replace('line 15', 'user'));
    expect([...readFileSync(file('latin')), ...readFileSync(file('run'))]).toEqual([0o351, 10, 0, 1]);
    expect(statSync(file('run')).mode & 0o100).toBeTruthy();

    expect(await say('Look', shell('mark=kept; grep -c "user\\|agent" a.txt'))).toEqual(['2']);
    expect(client.state.patchDigest).toBeNull();
    await say('Spoil', shell('rm a.txt; echo > stray'));
    await client.discard();
    expect(await say('Again', shell('ls a.txt stray 2>/dev/null; echo $mark'))).toEqual(['a.txt\nkept']);
  });

  it('can be left after a garbage collection', async () => {
    const desk = await deskAt(connectionTo(server), (await newProject()).folder);
    const client = await LiveClient.open(desk, {});
    const following = client.follow();
    await once(client, 'change');
    setFlagsFromString('--expose-gc');
    runInNewContext('gc')();
    client.close();
    await expect(following).resolves.toBeUndefined();
  });

  it('overwrites no edit that clashes, and keeps its own for later', async () => {
    const { say, client, file, read } = await open(await newProject());
    await say(
      'Work',
      call('edit', { path: 'a.txt', oldText: 'line 10', newText: 'agent' }),
      call('write', { path: 'b.txt', content: 'b' }),
    );
    const mine = LINES.replace('line 10', 'user');
    writeFileSync(file('a.txt'), mine);
    await expect(client.accept()).rejects.toThrow(/changed where the agent worked[^]*a\.txt/);
    expect([read('a.txt'), existsSync(file('b.txt'))]).toEqual([mine, false]);
    await client.accept(true);
    expect([read('a.txt'), read('b.txt')]).toEqual([mine, 'b']);
    expect(read('a.txt.rej')).toContain('+agent');
  });

  it('is steered while it runs, and takes its follow-ups in the order that the user left', async () => {
    const { client, idle, prompts } = await open(await newProject());
    const first = held(call('read', { path: 'a.txt' }));
    model.script.push(first.step);
    await client.send('Start');
    await first.asked;
    for (const text of ['A', 'B', 'Never', 'Urgent']) await client.send(text);
    const idOf = (text: string) => client.state.queue.find((message) => message.text === text)!.id;
    await client.rearrange(idOf('B'), 'up');
    await client.rearrange(idOf('Never'), 'drop');
    await client.rearrange(idOf('Urgent'), 'now');
    first.release();
    await idle();
    expect(prompts()).toEqual(['Start', 'Urgent', 'B', 'A']);
    expect(model.requests[1]!.messages.slice(-2)).toMatchObject([
      { role: 'tool' },
      { role: 'user', text: 'Urgent' },
    ]);
  });

  it('is interrupted in a call, and keeps its edits, its shell and its queue', async () => {
    const project = await newProject();
    const { say, client, idle } = await open(project);
    model.script.push(shell('mark=kept; echo new > b.txt'), call('bash', { command: 'sleep 600' }));
    await client.send('Start');
    await until(
      () => client.refresh(),
      () => JSON.stringify(client.events).includes('sleep 600'),
    );
    await client.send('Later');
    await client.interrupt();
    await idle();
    expect(client.events.at(-1)!.event).toEqual({ type: 'stop', reason: 'interrupted' });
    expect(client.state.queue).toMatchObject([{ text: 'Later' }]);
    expect((await client.patch()).toString()).toContain('+new');
    expect(
      (await project.get(`/sessions/${client.state.latest!.id}`)).friction.signals.interruptions.count,
    ).toBe(1);
    expect(await say('Go on', shell('echo $mark'))).toEqual(['kept']);
    expect(resultsIn(model.requests)[1]).toContain('was stopped');
  });

  it('keeps its to-do list through a compaction, and its conversation through a switch or a rollback', async () => {
    const project = await newProject();
    const { id } = await project.post('/modifications', procedure('House rule', 'Keep line ends.'));
    await project.post(`/modifications/${id}/apply`, { override: true, reason: 'For the test' });
    const { say, client, idle } = await open(project);
    await say(
      'The word is zebra',
      shell('mark=kept'),
      call('todo', { items: [{ text: 'Feed it', status: 'pending' }] }),
    );
    model.script.push({ compaction: 'A summary.' });
    await client.send('/compact', 'compact');
    await idle();
    await say('Next');
    expect(lastSent()).toMatch(/A summary\..*\[pending\] Feed it/);
    expect(lastSent()).not.toContain('zebra');

    await client.choose({ provider: 'openai', model: 'other', baseUrl: `${model.url}/v1`, effort: 'high' });
    expect(await say('And now?', shell('echo $mark'))).toEqual(['kept']);
    expect(model.requests.at(-1)).toMatchObject({
      protocol: 'responses',
      body: { reasoning: { effort: 'high' } },
    });
    expect(lastSent()).toMatch(/Keep line ends.*zebra/);
    await project.post('/rollback', { generation: 1, reason: 'For the test' });
    await say('And now?');
    expect(lastSent()).toContain('zebra');
    expect(lastSent()).not.toContain('Keep line ends');
  });

  it('stays with its worker, and goes on from its record once that is killed', async () => {
    const own = await startServer({ slots: 0 });
    const project = await newProject({}, own);
    const { child } = await background(
      { cwd: project.folder, env: { PAWL_HOME: own.home } },
      'worker',
      '--port',
      '0',
    );
    const { say, client, idle } = await open(project, own);
    await say('The word is zebra', shell('mark=kept'), call('grow', { payload: SHOUT }));
    const second = await own.platform.startWorker(1);
    expect(await say('Still there?', shell('echo $mark'))).toEqual(['kept']);

    model.script.push(call('write', { path: 'b.txt', content: 'saved' }), { fault: { kind: 'hang' } });
    await client.send('Write');
    await until(
      () => client.refresh(),
      () => client.state.patchDigest,
    );
    child.kill('SIGKILL');
    await child;
    await own.sql(`UPDATE "Session" SET "leaseUntil" = now() WHERE "leaseUntil" IS NOT NULL`);
    await own.sql(`UPDATE "Worker" SET "leaseUntil" = now()`);
    await new ClaimService(own.store).reclaimExpired();
    await idle();
    expect(client.state.latest!.error).toContain('was lost');
    model.script.length = 0;
    expect(
      await say('Go on', shell('echo "[$mark]"; cat b.txt'), call('use_tool', { name: 'shout' })),
    ).toEqual(['[]\nsaved', 'LOUD']);
    expect(lastSent()).toMatch(/the shell, the Python kernel and background jobs are gone.*zebra/);
    expect(client.events.map(({ event }) => event)).toContainEqual(
      expect.objectContaining({ text: expect.stringContaining('are lost') }),
    );

    const last = held();
    model.script.push(last.step);
    await client.send('Wait');
    await last.asked;
    await second.stop();
    await idle();
    expect(client.events.at(-1)!.event).toMatchObject({
      reason: 'interrupted',
      detail: 'Its worker was shut down.',
    });
    expect(JSON.stringify(client.events)).not.toContain('"interruption"');
  });
});
