import path from 'node:path';
import { destination, type Logger, pino } from 'pino';
import type { RunningApi } from '#api/api';
import { ConfigurationError } from '#core/errors';
import { EmbeddedPostgres } from '#store/postgres/embedded';
import { Store } from '#store/store';
import { startWebhooks } from '#worker/webhooks';
import type { RunningWorker } from '#worker/worker';
import { openHome } from './home.js';

/** The store of one data folder, and whatever was started on it. Closing stops them in reverse. */
export class Platform {
  private constructor(
    readonly home: string,
    readonly store: Store,
    readonly databaseUrl: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Logger,
    private readonly closers: (() => Promise<void>)[],
  ) {}

  /** A service logs to standard error. A command's own server logs to a file, to keep its output clean. */
  static async open(env: NodeJS.ProcessEnv, logTo: 'stderr' | 'file'): Promise<Platform> {
    refuseIfNot(env, 'DATABASE_URL', /^postgres(ql)?:\/\//, 'postgresql://user:password@host:5432/pawl');
    refuseIfNot(env, 'REDIS_URL', /^rediss?:\/\//, 'redis://host:6379');
    refuseIfNot(
      env,
      'PAWL_LOG_LEVEL',
      /^(debug|info|warn|error|silent)$/,
      'debug, info, warn, error or silent',
    );
    const home = await openHome(env);
    const log = pino(
      { level: env.PAWL_LOG_LEVEL || (logTo === 'file' ? 'warn' : 'info') },
      destination({ dest: logTo === 'file' ? path.join(home, 'pawl.log') : 2, mode: 0o600, sync: true }),
    );
    const embedded = env.DATABASE_URL ? undefined : await EmbeddedPostgres.acquire(home);
    const databaseUrl = embedded?.url ?? env.DATABASE_URL ?? '';
    const release = async (): Promise<void> => embedded?.release();
    try {
      const store = await Store.open(databaseUrl);
      return new Platform(home, store, databaseUrl, env, log, [release, () => store.close()]);
    } catch (error) {
      await release();
      throw error;
    }
  }

  async startApi(host: string, port: number): Promise<RunningApi> {
    const { startApi } = await import('#api/api');
    this.onClose(startWebhooks(this.store, this.env, this.log));
    const api = await startApi({
      store: this.store,
      log: this.log,
      host,
      port,
      firstToken: this.env.PAWL_TOKEN,
    });
    this.onClose(() => api.close());
    return api;
  }

  async startWorker(concurrency: number, runId?: string): Promise<RunningWorker> {
    const { startWorker } = await import('#worker/worker');
    const { store, home, env, log, databaseUrl } = this;
    const worker = await startWorker({
      store,
      home,
      env,
      log,
      databaseUrl,
      redisUrl: env.REDIS_URL || undefined,
      concurrency,
      runId,
    });
    this.onClose(() => worker.stop());
    return worker;
  }

  onClose(close: () => Promise<void>): void {
    this.closers.push(close);
  }

  async close(): Promise<void> {
    for (const close of this.closers.splice(0).reverse()) {
      await close().catch((err: unknown) => this.log.warn({ err }, 'A part did not close cleanly'));
    }
  }
}

function refuseIfNot(env: NodeJS.ProcessEnv, name: string, pattern: RegExp, example: string): void {
  const value = env[name];
  if (value && !pattern.test(value))
    throw new ConfigurationError(`${name} is not valid. Write it as ${example}, or unset it.`);
}
