import { once } from 'node:events';
import getPort from 'get-port';
import pRetry from 'p-retry';
import pg from 'pg';
import { Cluster, USER } from '../postgres/cluster.js';

export async function query(url: string, text: string, values: unknown[] = []): Promise<any[]> {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A Postgres that Pawl does not manage, as DATABASE_URL would name. Only the test starts and stops it. */
export async function ownPostgres(folder: string) {
  const cluster = await Cluster.open(folder);
  const port = await getPort({ host: '127.0.0.1' });
  const base = `postgresql://${USER}:${await cluster.password()}@127.0.0.1:${port}`;
  let server: ReturnType<Cluster['start']>;
  let databases = 0;

  async function start() {
    server = cluster.start(port);
    await pRetry(() => query(`${base}/postgres`, 'SELECT'), { retries: 600, minTimeout: 100, factor: 1 });
  }
  /** SIGQUIT ends it as a crash would, with no checkpoint. */
  async function stop(signal: 'SIGINT' | 'SIGQUIT' = 'SIGQUIT') {
    if (server.kill(signal)) await once(server, 'exit');
  }
  async function newDatabase() {
    const name = `store_${++databases}`;
    await query(`${base}/postgres`, `CREATE DATABASE ${name} STRATEGY FILE_COPY`);
    return `${base}/${name}`;
  }
  await start();
  return { start, stop, newDatabase };
}
