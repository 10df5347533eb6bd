import path from 'node:path';
import pTimeout, { TimeoutError } from 'p-timeout';
import type { Logger } from 'pino';
import { collectDefaultMetrics } from 'prom-client';
import type { ApiOptions, RunningApi } from '#api/api';
import { InfrastructureError } from '#core/errors';
import type { Simulator } from '#simulator/simulator';
import { Store } from '#store/store';
import { WorkerMetrics } from '#worker/metrics';
import { startWebhooks } from '#worker/webhooks';
import type { RunningWorker } from '#worker/worker';
import { commandOffPath } from '../own-command.js';
import { openDatabase } from './database.js';
import { CacheUpkeep } from '#sandbox/cache/upkeep';
import { openHome } from './home.js';
import { openLog } from './log.js';
import { type Settings, settingsFrom } from './settings.js';

const CLOSE_MS = 20_000;
/** A shorter wait, used after one part has timed out: the others depend on the same server. */
const HURRIED_CLOSE_MS = 2000;

/** The store of one data folder, and whatever was started on it. Closing stops them in reverse. */
export class Platform {
  /** By a project's name: what reads its files anew. */
  readonly checkouts = new Map<string, () => Promise<unknown>>();
  private readonly metrics = new WorkerMetrics();
  private readonly closers: (() => Promise<void>)[] = [];
  private worker: RunningWorker | undefined;
  private simulator: Promise<Simulator> | undefined;

  private constructor(
    readonly home: string,
    readonly store: Store,
    readonly databaseUrl: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly settings: Settings,
    private readonly log: Logger,
  ) {}

  /** A service logs to standard error. A command's own server logs to a file, to keep its output clean. */
  static async open(env: NodeJS.ProcessEnv, logTo: 'stderr' | 'file'): Promise<Platform> {
    const settings = settingsFrom(env);
    const home = await openHome(env);
    const log =
      logTo === 'file'
        ? openLog(env, settings.logLevel ?? 'warn', path.join(home, 'pawl.log'))
        : openLog(env, settings.logLevel ?? 'info');
    const database = await openDatabase(env);
    const store = await Store.open(database.url).catch(async (error: unknown) => {
      await database.release();
      throw error;
    });
    const platform = new Platform(home, store, database.url, env, settings, log);
    platform.onClose(() => database.release());
    platform.onClose(() => store.close());
    platform.onClose(async () => (await platform.simulator)?.close());
    if (logTo === 'stderr')
      collectDefaultMetrics({ register: platform.metrics.registry, eventLoopMonitoringPrecision: 100 });
    return platform;
  }

  startApi(host: string, port: number): Promise<RunningApi> {
    this.onClose(startWebhooks(this.store, this.env, this.log));
    return this.listen({ host, port, checkouts: this.checkouts, firstToken: this.env.PAWL_TOKEN });
  }

  /** For a worker that has no API beside it. */
  startMonitor(host: string, port: number): Promise<RunningApi> {
    return this.listen({ host, port, monitorOnly: true });
  }

  async startWorker(concurrency: number, runId?: string): Promise<RunningWorker> {
    const { startWorker } = await import('#worker/worker');
    const { store, home, env, log, metrics, databaseUrl } = this;
    const { redisUrl, providerConcurrency } = this.settings;
    const shared = { store, home, env, log, metrics, databaseUrl, redisUrl, providerConcurrency };
    const worker = await startWorker({ ...shared, concurrency, runId, simulator: () => this.simulatorUrl() });
    if (!runId) this.worker = worker;
    this.onClose(() => worker.stop());
    return worker;
  }

  onClose(close: () => Promise<void>): void {
    this.closers.push(close);
  }

  /** False if a part did not close, whose connections may then still be open. */
  async close(): Promise<boolean> {
    let milliseconds = CLOSE_MS;
    let isClean = true;
    for (const close of this.closers.splice(0).reverse()) {
      try {
        await pTimeout(close(), { milliseconds, message: 'The database or the queue does not answer.' });
      } catch (err) {
        this.log.warn({ err }, 'A part did not close cleanly');
        isClean = false;
        if (err instanceof TimeoutError) milliseconds = HURRIED_CLOSE_MS;
      }
    }
    return isClean;
  }

  /** Few workers ever need it, so it starts on first use. */
  private async simulatorUrl(): Promise<string> {
    const { startOwnSimulator } = await import('./own-simulator.js');
    this.simulator ??= startOwnSimulator();
    return (await this.simulator).url;
  }

  private async listen(
    options: Omit<ApiOptions, 'store' | 'log' | 'cache' | 'command'>,
  ): Promise<RunningApi> {
    const { startApi } = await import('#api/api');
    const { store, log, metrics } = this;
    const { requestsPerMinute, providerConcurrency } = this.settings;
    const checkReady = async (): Promise<void> => {
      if (options.monitorOnly && !this.worker) throw new InfrastructureError('The worker is starting.');
      await this.worker?.checkReady();
    };
    const process = { registry: metrics.registry, providerConcurrency, checkReady };
    const cache = new CacheUpkeep(this.home, this.env);
    const command = await commandOffPath(this.env);
    const api = await startApi({ ...options, store, log, cache, command, requestsPerMinute, process });
    this.onClose(() => api.close());
    return api;
  }
}
