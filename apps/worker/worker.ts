import type { Logger } from 'pino';
import type { Job } from '#governance/work/job';
import { dueJobs } from '#governance/work/reconcile';
import { WorkService } from '#governance/work/work-service';
import { createRunner } from '#runner/runner';
import type { Notice } from '#store/notices';
import type { Store } from '#store/store';
import { Attempts } from './attempts.js';
import { JobQueue, type QueueConnection } from './job-queue.js';
import { Leases } from './leases.js';
import { Routine } from './routine.js';

const HEARTBEAT_MS = 3000;
const RECONCILE_MS = 3000;
const TIDY_MS = 60_000;

export interface WorkerOptions extends QueueConnection {
  store: Store;
  home: string;
  env: NodeJS.ProcessEnv;
  log: Logger;
  concurrency: number;
  /**
   * Serve only this experiment, batch, session or run of the loop, on a queue of its own. A command's own worker
   * must not spend its key on runs that were left unfinished, or that another command started.
   */
  runId?: string;
}

export interface RunningWorker {
  /** Takes no more jobs, and waits for those in hand. */
  drain(): Promise<void>;
  /** Stops the jobs in hand too. Their trials go back to wait for another worker. */
  stop(): Promise<void>;
}

export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { store, home, env, log, concurrency, runId } = options;
  const work = new WorkService(store);
  const leases = new Leases(store);
  const runner = createRunner({ home, env, blobs: store.blobs });
  const attempts = new Attempts(store, work, runner, leases, env, log);

  const open = (name: string, run: (id: string) => Promise<Job[]>): JobQueue =>
    new JobQueue(
      runId ? `${name}-${runId}` : name,
      options,
      concurrency,
      async (id) => enqueue(await run(id)),
      log,
    );
  // Apart, so that no batch keeps a person waiting for a session.
  const queues = {
    trial: open('trials', (id) => attempts.runTrial(id)),
    session: open('sessions', (id) => attempts.runSession(id)),
  };
  /** A run of the loop has others below it. */
  const served = new Set([runId]);
  async function enqueue(jobs: Job[]): Promise<void> {
    const mine = jobs.filter((job) => !runId || served.has(job.runId));
    for (const [kind, queue] of Object.entries(queues))
      await queue.add(mine.filter((job) => job.kind === kind));
  }
  await Promise.all(Object.values(queues).map((queue) => queue.ready()));

  const routine = (name: string, everyMs: number, task: () => Promise<void>): Routine =>
    new Routine(task, everyMs, (err) => log.warn({ err }, `The ${name} failed, and will run again`));
  const heartbeat = routine('heartbeat', HEARTBEAT_MS, () => leases.renew());
  const tidy = routine('clean-up', TIDY_MS, () => runner.reclaim());
  const reconciler = routine('reconciler', RECONCILE_MS, async () => {
    // Its own first: after a suspend or a restart of the database, they too would look abandoned.
    await leases.renew();
    await work.reclaimExpired();
    const jobs = await dueJobs(store, runId, (err) => log.warn({ err }, 'A run could not be moved on'));
    if (runId) for (const job of jobs) served.add(job.runId);
    await enqueue(jobs);
  });
  const onNotice = ({ wakeWorkers }: Notice): void => (wakeWorkers ? reconciler.wake() : undefined);
  store.notices.on('notice', onNotice);
  reconciler.wake();
  tidy.wake();

  let draining: Promise<void> | undefined;
  const drain = (): Promise<void> =>
    (draining ??= (async () => {
      store.notices.off('notice', onNotice);
      await Promise.all([reconciler.stop(), tidy.stop()]);
      try {
        await Promise.all(Object.values(queues).map((queue) => queue.close(runId !== undefined)));
      } finally {
        await heartbeat.stop();
      }
    })());
  return {
    drain,
    stop() {
      const drained = drain();
      leases.abortAll();
      return drained;
    },
  };
}
