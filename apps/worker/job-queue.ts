import { createPostgresBackend, Queue, withBackend, Worker } from 'bullmq';
import type { Logger } from 'pino';
import type { Job } from '#governance/work/job';

export interface QueueConnection {
  databaseUrl: string;
  /** Without it, the queue lives in Postgres. */
  redisUrl?: string;
}

export type Processor = (id: string) => Promise<void>;

type Data = { id: string };

/** A job is only a nudge: the rows say whether there is work, and the reconciler replaces a lost one. */
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };
const STALL_MS = 10_000;

function connect(
  name: string,
  { databaseUrl, redisUrl }: QueueConnection,
  concurrency: number,
  process: Processor,
): {
  queue: Pick<Queue<Data>, 'addBulk' | 'close' | 'obliterate' | 'waitUntilReady'> & NodeJS.EventEmitter;
  worker: Pick<Worker<Data>, 'close' | 'pause'> & NodeJS.EventEmitter;
} {
  const processor = ({ data }: { data: Data }): Promise<void> => process(data.id);
  const options = { concurrency, lockDuration: STALL_MS, stalledInterval: STALL_MS };
  if (redisUrl) {
    const shared = { connection: { url: redisUrl }, prefix: 'pawl' };
    return {
      queue: new Queue<Data>(name, shared),
      worker: new Worker<Data>(name, processor, { ...shared, ...options }),
    };
  }
  const postgres = withBackend(createPostgresBackend);
  const connection = { connectionString: databaseUrl, migrate: true, max: 3 };
  return {
    queue: new postgres.Queue<Data>(name, { connection }),
    worker: new postgres.Worker<Data>(name, processor, { connection, ...options }),
  };
}

/** One BullMQ queue, with this process's consumer of it. */
export class JobQueue {
  private readonly bull: ReturnType<typeof connect>;

  constructor(
    name: string,
    connection: QueueConnection,
    concurrency: number,
    process: Processor,
    log: Logger,
  ) {
    this.bull = connect(name, connection, concurrency, process);
    const report = (err: Error): void => log.warn({ err, queue: name }, 'The queue reported an error');
    this.bull.queue.on('error', report);
    this.bull.worker.on('error', report).on('failed', (_job: unknown, err: Error) => report(err));
  }

  async ready(): Promise<void> {
    await this.bull.queue.waitUntilReady();
  }

  /** A job that is on the queue already is not added twice. */
  async add(jobs: readonly Job[]): Promise<void> {
    if (jobs.length === 0) return;
    await this.bull.queue.addBulk(
      jobs.map(({ kind, id, attempt, notBefore }) => ({
        name: kind,
        data: { id },
        opts: {
          ...JOB_OPTIONS,
          jobId: `${id}-${attempt}`,
          delay: Math.max(0, Number(notBefore) - Date.now()),
        },
      })),
    );
  }

  /** Waits for the jobs in hand. A private queue is then removed, as nobody else would ever read it. */
  async close(isPrivate: boolean): Promise<void> {
    await this.bull.worker.close();
    if (isPrivate) await this.bull.queue.obliterate({ force: true });
    await this.bull.queue.close();
  }
}
