import pTimeout from 'p-timeout';
import type { Logger } from 'pino';
import { InfrastructureError } from '#core/errors';
import { secretMarker } from '#governance/secrets';
import type { Job } from '#governance/workers/job';
import { ProviderLine } from '#governance/workers/provider-line';
import { dueJobs } from '#governance/workers/reconcile';
import { ClaimService } from '#governance/workers/claim-service';
import { createRunner } from '#runner/runner';
import { assertRoom, roomOn } from '#sandbox/disk-gauge';
import type { Notice } from '#store/notices';
import type { Store } from '#store/store';
import { JobRunner } from './job-runner.js';
import { JobQueue, type Processor, type QueueConnection } from './job-queue.js';
import { LEASE, Leases } from './leases.js';
import { LiveStages } from './live-stages.js';
import type { WorkerMetrics } from './metrics.js';
import { Routine } from './routine.js';
import type { OwnSimulator } from './simulated-claims.js';

const HEARTBEAT_MS = 3000;
const RECONCILE_MS = 3000;
const TIDY_MS = 60_000;
const CLOSE_MS = 10_000;

export interface WorkerOptions extends QueueConnection {
  store: Store;
  home: string;
  env: NodeJS.ProcessEnv;
  log: Logger;
  metrics: WorkerMetrics;
  simulator: OwnSimulator;
  concurrency: number;
  /** The most sessions that may use one provider at once, over all workers. */
  providerConcurrency: number;
  /**
   * Serve only this experiment, batch, session, live session or run of the loop, on a queue of its own. A command's own worker
   * must not spend its key on runs that were left unfinished, or that another command started.
   */
  runId?: string;
}

export interface RunningWorker {
  /** Rejects, with the reason, unless it can take jobs. */
  checkReady(): Promise<void>;
  /** Takes no more jobs, and waits for the running ones. */
  drain(): Promise<void>;
  /** Stops the running jobs too. Their trials go back to wait for another worker. */
  stop(): Promise<void>;
}

export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  const { store, home, env, log, metrics, concurrency, runId } = options;
  const work = new ClaimService(store);
  const leases = new Leases(store);
  const runner = createRunner({ home, env, blobs: store.blobs });
  const line = new ProviderLine(store, options.providerConcurrency);
  const stages = new LiveStages(runner, log);
  const workerId = crypto.randomUUID();
  const jobRunner = new JobRunner({ ...options, work, runner, stages, workerId, leases, line });

  let draining: Promise<void> | undefined;
  /** The runs that this worker serves. A run of the loop adds the experiments and batches that it starts. */
  const served = new Set([runId]);
  const isServed = (job: Job): boolean => !runId || served.has(job.runId);
  /** On a full disk a trial would only use up its attempts. Its row stays queued, and the reconciler offers it again. */
  const hasRoom = (): boolean => {
    const { isFull } = roomOn(home);
    if (isFull) log.warn({ home }, 'The disk is nearly full, so this worker takes no trial');
    return !isFull;
  };
  const open = (name: string, process: Processor): JobQueue =>
    new JobQueue(runId ? `${name}-${runId}` : name, options, concurrency, process, log);
  // Two queues, so that a person's session never waits behind a batch of trials.
  const queues = {
    trial: open('trials', async (id) => enqueue(hasRoom() ? await jobRunner.runTrial(id) : [])),
    session: open('sessions', async (id) => enqueue(await jobRunner.runSession(id))),
  };
  async function enqueue(jobs: Job[]): Promise<void> {
    // No other worker can take the prompt of a live session whose sandbox is here, so it skips the queue.
    for (const { id } of jobs.filter(({ keeperId }) => keeperId === workerId))
      queues.session.runHere(id).catch((err: unknown) => log.warn({ err }, 'A prompt could not be run'));
    const shared = jobs.filter((job) => job.keeperId !== workerId && isServed(job));
    for (const [kind, queue] of Object.entries(queues))
      await queue.add(shared.filter((job) => job.kind === kind));
  }
  const onEachQueue = async (act: (queue: JobQueue) => Promise<void>): Promise<void> => {
    await Promise.all(Object.values(queues).map(act));
  };
  const secretMarks = secretMarker(store, env);
  const announce = async (): Promise<void> =>
    store.workers.announce(workerId, concurrency, LEASE, await secretMarks());
  try {
    await onEachQueue((queue) => queue.ready());
    await announce();
  } catch (error) {
    await onEachQueue((queue) => queue.abandon());
    throw error;
  }

  const routine = (name: string, everyMs: number, task: () => Promise<void>): Routine =>
    new Routine(task, everyMs, (err) => log.warn({ err }, `The ${name} failed, and will run again`));
  const heartbeat = routine('heartbeat', HEARTBEAT_MS, async () => {
    await leases.renew();
    await announce();
  });
  const tidy = routine('clean-up', TIDY_MS, () => runner.reclaim());
  const reconciler = routine('reconciler', RECONCILE_MS, async () => {
    // Renew this worker's leases first: after a suspend or a restart of the database they would look abandoned too.
    await leases.renew();
    for (const session of await work.reclaimExpired(LEASE.seconds)) {
      metrics.reclaimed.inc();
      log.warn({ session }, "A session's worker was lost");
    }
    const jobs = await dueJobs(store, runId, (err) => log.warn({ err }, 'A run could not be moved on'));
    if (runId) for (const job of jobs) served.add(job.runId);
    await enqueue(jobs);
  });
  const onNotice = ({ wakeWorkers }: Notice): void => (wakeWorkers ? reconciler.wake() : undefined);
  store.notices.on('notice', onNotice);
  reconciler.wake();
  tidy.wake();
  log.info(
    { worker: LEASE.worker, concurrency, queue: options.redisUrl ? 'redis' : 'postgres' },
    'The worker is ready',
  );

  async function disconnect(): Promise<void> {
    await Promise.all([reconciler.stop(), tidy.stop(), heartbeat.stop()]);
    await Promise.all([
      store.workers.withdraw(workerId),
      onEachQueue((queue) => queue.close(runId !== undefined)),
    ]);
  }
  const drain = (): Promise<void> =>
    (draining ??= (async () => {
      log.info('The worker takes no more jobs');
      line.close();
      // The routines go on meanwhile: a running session must keep its lease, and can still be cancelled.
      await onEachQueue((queue) => queue.finishJobs());
      await stages.close();
      store.notices.off('notice', onNotice);
      await pTimeout(disconnect(), {
        milliseconds: CLOSE_MS,
        message: 'The database or the queue does not answer.',
      });
    })());
  return {
    async checkReady() {
      if (draining) throw new InfrastructureError('The worker is shutting down.');
      assertRoom(home);
      await onEachQueue((queue) => queue.ping());
    },
    drain,
    stop() {
      const drained = drain();
      leases.abortAll();
      return drained;
    },
  };
}
