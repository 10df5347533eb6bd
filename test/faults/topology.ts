import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import getPort from 'get-port';
import { Redis } from 'ioredis';
import pRetry from 'p-retry';
import pg from 'pg';
import { ownPostgres } from '#store/testing/own-postgres';
import { spawnPawl } from '../support/cli.js';
import { atEnd, tempFolder } from '../support/files.js';

export const patiently = <T>(work: () => Promise<T>) =>
  pRetry(work, { retries: 300, minTimeout: 400, factor: 1 });

export async function ownRedis() {
  const port = await getPort({ host: '127.0.0.1' });
  const password = crypto.randomUUID();
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--requirepass', password];
  const server = execa('redis-server', args, { cwd: tempFolder(), reject: false });
  async function stop() {
    server.kill('SIGKILL');
    await server;
  }
  atEnd(stop);
  const url = `redis://:${password}@127.0.0.1:${port}`;
  async function flush() {
    const client = new Redis(url).on('error', () => undefined);
    await client.flushall().finally(() => client.disconnect());
  }
  await patiently(flush);
  return { url, password, flush, stop };
}

/** A `pawl serve` or `pawl worker` with a data folder of its own, as in a container. */
export class Service {
  readonly home = tempFolder();
  /** The ends of its log, for each time that it exited unasked. */
  readonly crashes: string[] = [];
  private child: ReturnType<typeof spawnPawl> | undefined;
  private isEnding = false;

  constructor(
    private readonly env: Record<string, string | undefined>,
    private readonly args: string[],
  ) {
    atEnd(() => this.end('SIGKILL'));
  }

  get pid() {
    return this.child?.pid;
  }

  /** It may not come up while the database restarts, and is then started again, as Compose would. */
  async start() {
    await pRetry(
      async () => {
        const place = { cwd: this.home, env: { ...this.env, PAWL_HOME: this.home } };
        const child = (this.child = spawnPawl(place, ...this.args));
        const { done } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
        if (done) throw new Error((await child).stderr);
        this.isEnding = false;
        void child.then(({ stderr }) => this.isEnding || this.crashes.push(stderr.slice(-2000)));
      },
      { retries: 4, factor: 1 },
    );
  }

  signal(signal: NodeJS.Signals) {
    this.child?.kill(signal);
  }

  async end(signal: NodeJS.Signals) {
    this.isEnding = true;
    this.signal(signal);
    return this.child;
  }
}

export type Topology = Awaited<ReturnType<typeof startTopology>>;

/** What docker-compose.yml describes: an API with no worker, and workers that share only Postgres and Redis. */
export async function startTopology(backend: 'postgres' | 'redis') {
  const postgres = await ownPostgres(tempFolder());
  atEnd(() => postgres.stop());
  const redis = backend === 'redis' ? await ownRedis() : undefined;
  const databaseUrl = await postgres.newDatabase();
  const shared = { DATABASE_URL: databaseUrl, REDIS_URL: redis?.url };
  const [port, token] = [await getPort({ host: '127.0.0.1' }), crypto.randomUUID()];
  const api = new Service({ ...shared, PAWL_TOKEN: token }, [
    'serve',
    '--concurrency',
    '0',
    '--port',
    `${port}`,
  ]);
  const workers = [1, 2].map(() => new Service(shared, ['worker', '--concurrency', '3']));
  await Promise.all([api, ...workers].map((service) => service.start()));
  const url = `http://127.0.0.1:${port}`;

  /** Repeats through any outage. The key keeps a POST from being carried out twice. */
  function call(method: string, route: string, body?: object): Promise<any> {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'idempotency-key': crypto.randomUUID(),
    };
    return patiently(async () => {
      const response = await fetch(`${url}/api/v1${route}`, {
        method,
        headers,
        body: JSON.stringify(body),
      }).catch((cause: unknown) => Promise.reject(new Error('The API is down', { cause })));
      if (!response.ok) throw new Error(`${method} ${route}: ${await response.text()}`);
      return response.json();
    });
  }
  const pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => undefined);
  atEnd(() => pool.end());
  const sql = async (text: string, values?: unknown[]) =>
    (await patiently(() => pool.query(text, values))).rows;
  return { postgres, redis, api, workers, url, token, call, sql };
}

/** The processes whose environment holds this text. */
export function processesMarked(mark: string) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, 'latin1').includes(mark);
    } catch {
      return false;
    }
  });
}
