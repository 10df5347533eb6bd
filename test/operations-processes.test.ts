import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import path from 'node:path';
import getPort from 'get-port';
import { describe, expect, it, type TestContext } from 'vitest';
import { ownPostgres } from '#store/testing/own-postgres';
import { ownRedis } from './faults/topology.js';
import { background, pawl, spawnPawl } from './support/cli.js';
import { atEnd, tempFolder, tempRepository, writeFiles } from './support/files.js';
import { newHome } from './support/home.js';
import { HELPFUL, OBEDIENT_AGENT, projectFiles } from './support/projects.js';
import { findProgram, requires } from './support/requires.js';
import { startServer, until } from './support/server.js';

/** Obedient, but it first waits for the file `open` in its folder, unless it can take the file `pass`. */
function gatedAgent() {
  const folder = tempFolder();
  const run = `cd ${folder}; mkdir pass 2>/dev/null || until [ -e open ]; do touch waiting; sleep 0.2; done; cd -; ${OBEDIENT_AGENT}`;
  return {
    agent: { kind: 'command', run, mounts: [{ path: folder, writable: true }] },
    waiting: () => until(async () => existsSync(path.join(folder, 'waiting')), Boolean),
    open: () => writeFiles(folder, { open: '' }),
  };
}

const place = (env: object) => ({ cwd: tempFolder(), env: { PAWL_HOME: tempFolder(), ...env } });
const statusOf = async (url: string, route: string) => (await fetch(`${url}/api/v1/${route}`)).status;

// They mostly wait, so they all run at once.
describe('an interrupted process', { concurrent: true }, () => {
  it('finishes the trial in hand on SIGTERM, takes no other, and says that it is not ready', async () => {
    const server = await startServer({ slots: 0 });
    const gate = gatedAgent();
    const project = await server.project(projectFiles({ agent: gate.agent }));
    const worker = place({ DATABASE_URL: server.platform.databaseUrl });
    const { child, url } = await background(worker, 'worker', '--concurrency', '1', '--port', '0');
    const probes = () =>
      Promise.all(['ready', 'health', 'metrics', 'projects'].map((route) => statusOf(url, route)));
    expect(await probes()).toEqual([200, 200, 401, 404]);
    const { id } = await project.post('/batches', {});
    await gate.waiting();
    const headers = { authorization: `Bearer ${await server.tokenFor('viewer')}` };
    const metrics = await fetch(`${url}/api/v1/metrics`, { headers });
    expect(metrics.headers.get('content-type')).toMatch(/^text\/plain; version=0\.0\.4/);
    // Nine of them checked the three tasks' graders.
    expect(await metrics.text()).toMatch(
      /^pawl_session_seconds_count\{ending="graded"\} 10$[^]*^process_resident_memory_bytes/m,
    );

    child.kill('SIGTERM');
    await until(probes, ([ready, health]) => ready === 503 && health === 200);
    gate.open();
    const { exitCode, stderr } = await child;
    expect(exitCode).toBe(0);
    expect(stderr).toMatch(/"project":"project-\w+","session":"[\w-]+","trial":"[\w-]+","ending":"graded"/);
    expect(await project.get(`/batches/${id}`)).toMatchObject({ status: 'running', trials: 2 });
    expect(
      await server.sql(
        `SELECT s.status FROM "Session" s JOIN "Trial" t ON t.id = "trialId" WHERE mode = 'agent'`,
      ),
    ).toEqual([{ status: 'finished' }, { status: 'finished' }]);
  });

  it('resumes `pawl compare` after Ctrl-C, even from a backup in another data folder', async () => {
    const gate = gatedAgent();
    const cwd = tempRepository({
      ...projectFiles({ agent: gate.agent, policy: { gate: { alpha: 0.4 } } }),
      'change.json': JSON.stringify(HELPFUL),
    });
    const [here, there] = [
      { cwd, env: { PAWL_HOME: await newHome() } },
      { cwd, env: { PAWL_HOME: tempFolder() } },
    ];
    const compare = ['compare', 'change.json', '--concurrency', '1', '--json'];
    const child = spawnPawl(here, ...compare);
    await gate.waiting();
    child.kill('SIGINT');
    const { exitCode, stderr } = await child;
    expect(exitCode).toBe(130);
    const [, id] = /run the command again to resume.*cancel (\w+)/.exec(stderr)!;

    const file = path.join(tempFolder(), 'pawl backup');
    expect((await pawl(there, 'backup', file)).stderr).toMatch(/There is no store/);
    const { json: saved } = await pawl(here, 'backup', file, '--json');
    expect(saved.rows).toMatchObject({ Project: 1, Session: 11 });
    expect((await pawl(there, 'restore', file, '--json')).json.rows).toEqual(saved.rows);

    gate.open();
    const resumed = await pawl(there, ...compare);
    expect(resumed.stderr).toContain('Going on from 1 trial.');
    expect(resumed.json).toMatchObject({ id: expect.stringMatching(`^${id}`), verdict: 'improved' });
    expect((await pawl(there, 'audit', 'verify')).exitCode).toBe(0);
  });
});

describe('a server that does not answer', { concurrent: true }, () => {
  async function ownStore() {
    const postgres = await ownPostgres(tempFolder());
    atEnd(() => postgres.stop());
    return { postgres, DATABASE_URL: await postgres.newDatabase() };
  }

  it('is named at the start, when it is a Postgres that stays silent', async () => {
    const port = await getPort({ host: '127.0.0.1' });
    const silent = createServer((socket: Socket) => socket.resume()).listen(port, '127.0.0.1');
    await once(silent, 'listening');
    atEnd(() => silent.close());
    const { exitCode, stderr } = await pawl(
      place({ DATABASE_URL: `postgresql://a:b@127.0.0.1:${port}/c` }),
      'worker',
    );
    expect([exitCode, stderr]).toEqual([
      2,
      expect.stringContaining(`Can't connect to Postgres at 127.0.0.1:${port}`),
    ]);
  });

  it('is named at the start, and holds up no shutdown, when it is Redis and then Postgres too', async (context: TestContext) => {
    requires(context, findProgram('redis-server'), 'redis-server');
    const [{ postgres, DATABASE_URL }, redis] = [await ownStore(), await ownRedis()];
    const wrong = await pawl(
      place({ DATABASE_URL, REDIS_URL: redis.url.replace(redis.password, 'a-wrong-word') }),
      'worker',
    );
    expect([wrong.exitCode, wrong.stderr]).toEqual([
      2,
      expect.stringMatching(/Can't connect to Redis at 127.*WRONGPASS.*REDIS_URL/),
    ]);
    expect(wrong.stderr).not.toContain('a-wrong-word');

    const { child, url } = await background(
      place({ DATABASE_URL, REDIS_URL: redis.url }),
      'serve',
      '--port',
      '0',
    );
    await redis.stop();
    expect([await statusOf(url, 'ready'), await statusOf(url, 'health')]).toEqual([503, 200]);
    await postgres.stop();
    const answer = await fetch(`${url}/api/v1/projects`, { headers: { authorization: 'Bearer any' } });
    expect(await answer.json()).toMatchObject({ status: 503, detail: 'The database does not answer.' });
    child.kill('SIGTERM');
    expect(await child).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining('did not close cleanly'),
    });
  });
});
