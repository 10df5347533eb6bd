import type { TrialMode } from '#core/trial';
import { before, type Page, type PageRequest, toPage } from '../page.js';
import { type Client, idRange, type Trial } from '../rows.js';

export type NewTrial = Pick<
  Trial,
  'projectId' | 'mode' | 'taskId' | 'taskDigest' | 'harnessDigest' | 'agentDigest'
> &
  ({ experimentId: string } | { batchId: string });

export type QueuedTrial = Pick<Trial, 'id' | 'attempts' | 'notBefore'>;

export interface TaskTally {
  taskId: string;
  mode: TrialMode;
  trials: number;
  passed: number;
}

const OPEN = ['pending', 'queued', 'running'] as const;

export function isOpen(trial: Pick<Trial, 'status'>): boolean {
  return (OPEN as readonly string[]).includes(trial.status);
}

export class TrialTable {
  constructor(private readonly client: Client) {}

  create(data: NewTrial): Promise<Trial> {
    return this.client.trial.create({ data });
  }

  async createMany(data: NewTrial[]): Promise<void> {
    await this.client.trial.createMany({ data });
  }

  get(id: string): Promise<Trial> {
    return this.client.trial.findUniqueOrThrow({ where: { id } });
  }

  startingWith(projectId: string, prefix: string): Promise<Trial[]> {
    return this.client.trial.findMany({ where: { projectId, id: idRange(prefix) }, take: 2 });
  }

  /** Of all the workers that were handed this trial, one gets it. */
  async claim(id: string): Promise<Trial | null> {
    const [trial] = await this.client.$queryRaw<Trial[]>`
      UPDATE "Trial" SET status = 'running', attempts = attempts + 1
      WHERE id = ${id}::uuid AND status = 'queued' RETURNING *`;
    return trial ?? null;
  }

  async update(
    id: string,
    data: Partial<Pick<Trial, 'status' | 'failures' | 'notBefore' | 'passed' | 'simulated'>> & {
      measures?: NonNullable<Trial['measures']>;
    },
  ): Promise<void> {
    await this.client.trial.updateMany({ where: { id }, data });
  }

  async markQueued(ids: string[]): Promise<void> {
    await this.client.trial.updateMany({
      where: { id: { in: ids }, status: 'pending' },
      data: { status: 'queued' },
    });
  }

  /** Queues the batch's next trials, until `concurrency` of them are queued or running. */
  queueNextOfBatch(batchId: string, concurrency: number): Promise<QueuedTrial[]> {
    return this.client.$queryRaw<QueuedTrial[]>`
      UPDATE "Trial" SET status = 'queued' WHERE id = ANY(ARRAY(
        SELECT id FROM "Trial" WHERE "batchId" = ${batchId}::uuid AND status = 'pending' ORDER BY sequence
        LIMIT greatest(0, ${concurrency}::int - (
          SELECT count(*) FROM "Trial" WHERE "batchId" = ${batchId}::uuid AND status IN ('queued', 'running')))
      )) RETURNING id, attempts, "notBefore"`;
  }

  queuedOfBatch(batchId: string): Promise<QueuedTrial[]> {
    return this.client.trial.findMany({ where: { batchId, status: 'queued' }, orderBy: { sequence: 'asc' } });
  }

  async batchHasOpen(batchId: string): Promise<boolean> {
    const where = { batchId, status: { in: [...OPEN] } };
    return (await this.client.trial.findFirst({ where, select: { id: true } })) !== null;
  }

  async cancelOfBatch(batchId: string): Promise<void> {
    await this.client.trial.updateMany({
      where: { batchId, status: { in: [...OPEN] } },
      data: { status: 'cancelled' },
    });
  }

  /** Spares those that a pair still needs, as another experiment's shared baseline. */
  async cancelUnpaired(ids: string[]): Promise<void> {
    await this.client.trial.updateMany({
      where: {
        id: { in: ids },
        status: { in: [...OPEN] },
        baselinePairs: { none: {} },
        candidatePairs: { none: {} },
      },
      data: { status: 'cancelled' },
    });
  }

  tallyOfBatch(batchId: string): Promise<TaskTally[]> {
    return this.client.$queryRaw<TaskTally[]>`
      SELECT "taskId", mode, count(passed)::int AS trials, count(*) FILTER (WHERE passed)::int AS passed
      FROM "Trial" WHERE "batchId" = ${batchId}::uuid GROUP BY 1, 2 ORDER BY min(sequence)`;
  }

  async list(
    projectId: string,
    filter: {
      batchId?: string;
      experimentId?: string;
      taskId?: string;
      passed?: boolean;
      taskDigests?: string[];
    },
    page: PageRequest,
  ): Promise<Page<Trial>> {
    const { batchId, experimentId, taskId, passed, taskDigests } = filter;
    const rows = await this.client.trial.findMany({
      where: {
        projectId,
        batchId,
        experimentId,
        taskId,
        passed,
        taskDigest: { in: taskDigests },
        sequence: before(page),
      },
      orderBy: { sequence: 'desc' },
      take: page.limit + 1,
    });
    return toPage(rows, page, (row) => row.sequence);
  }

  async unqueueAutonomous(projectId: string): Promise<void> {
    await this.client.$executeRaw`
      UPDATE "Trial" SET status = 'pending' WHERE status = 'queued' AND "experimentId" IN (
        SELECT id FROM "Experiment" WHERE "projectId" = ${projectId}::uuid AND autonomous)`;
  }
}
