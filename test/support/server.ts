import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { createApi } from '#api/client/client';
import { loadProject } from '#formats/project';
import { register, sendHead } from '../../apps/cli/project.js';
import { Platform } from '../../apps/cli/server/platform.js';
import { BARE_ENV } from './cli.js';
import { atEnd, type Files, tempRepository } from './files.js';
import { newHome } from './home.js';

export interface Answer {
  status: number;
  headers: Headers;
  body: any;
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
export type TestProject = Awaited<ReturnType<TestServer['project']>>;

const PATIENCE_MS = 110_000;

/** Reads until done, also through errors. The longer it has waited the less often it asks, since each answer costs CPU time. */
export async function until<T>(read: () => Promise<T>, isDone: (value: T) => unknown): Promise<T> {
  const start = performance.now();
  for (;;) {
    let cause: unknown;
    try {
      const value = await read();
      if (isDone(value)) return value;
      cause = value;
    } catch (error) {
      cause = error;
    }
    const waited = performance.now() - start;
    if (waited > PATIENCE_MS) throw new Error(`Not done after ${PATIENCE_MS} ms`, { cause });
    await sleep(Math.min(50 + waited / 10, 250));
  }
}

/** The real API and worker, in this process, on an embedded Postgres of their own. `slots: 0` starts no worker. */
export async function startServer({ env = {}, slots = 8 }: { env?: NodeJS.ProcessEnv; slots?: number } = {}) {
  const home = env.PAWL_HOME ?? (await newHome());
  const platform = await Platform.open({ ...BARE_ENV, PAWL_HOME: home, ...env }, 'file');
  atEnd(() => platform.close());
  const { url, localToken: token } = await platform.startApi('127.0.0.1', 0);
  if (slots > 0) await platform.startWorker(slots);

  async function call(method: string, route: string, body?: unknown, bearer = token): Promise<Answer> {
    const response = await fetch(`${url}/api/v1${route}`, {
      method,
      headers: { authorization: `Bearer ${bearer}`, 'content-type': 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function sql(text: string, values: unknown[] = []) {
    const client = new pg.Client(platform.databaseUrl);
    await client.connect();
    try {
      return (await client.query(text, values)).rows;
    } finally {
      await client.end();
    }
  }

  /** Commits the files to a new repository, and registers it. */
  async function project(files: Files) {
    const folder = tempRepository(files);
    const api = createApi(url, token);
    const sync = async () => {
      const loaded = await loadProject(path.join(folder, 'pawl.yaml'));
      await register(api, loaded);
      await sendHead(api, loaded);
      return loaded.name;
    };
    const name = await sync();
    const base = `/projects/${encodeURIComponent(name)}`;
    const must = async (method: string, route: string, body?: unknown, bearer?: string) => {
      const answer = await call(method, base + route, body, bearer);
      if (answer.status >= 400) throw new Error(`${method} ${route}: ${answer.status} ${answer.body.detail}`);
      return answer.body;
    };
    const get = (route: string, bearer?: string) => must('GET', route, undefined, bearer);
    const post = (route: string, body?: unknown, bearer?: string) => must('POST', route, body, bearer);
    const ended = (route: string) =>
      until(
        () => get(route),
        ({ endedAt }) => endedAt,
      );
    const validate = async (id: string, effort: object = {}, bearer?: string) =>
      ended(`/experiments/${(await post(`/modifications/${id}/validate`, effort, bearer)).id}`);
    return {
      name,
      folder,
      place: { cwd: folder, env: { PAWL_URL: url, PAWL_TOKEN: token, PAWL_HOME: home } },
      sync,
      get,
      post,
      /** As `get` and `post`, but a refusal is an answer. */
      call: (method: string, route: string, body?: unknown, bearer?: string) =>
        call(method, base + route, body, bearer),
      ended,
      validate,
      compare: async (proposal: object, effort?: object) =>
        validate((await post('/modifications', proposal)).id, effort),
    };
  }

  const tokenFor = async (role: string): Promise<string> =>
    (await call('POST', '/tokens', { name: `a ${role}`, role })).body.token;
  return { url, token, home, platform, store: platform.store, call, sql, project, tokenFor };
}
