import type { RunStatus } from '#core/money/spend';
import { before, type Page, type PageRequest, toPage } from '../../page.js';
import { type Batch, type Client, idRange } from '../../rows.js';

type Progress = 'status' | 'error' | 'cancelReason' | 'endedAt';

export class BatchTable {
  constructor(private readonly client: Client) {}

  create(data: Omit<Batch, 'id' | 'createdAt' | 'sequence' | Progress>): Promise<Batch> {
    return this.client.batch.create({ data });
  }

  get(id: string): Promise<Batch> {
    return this.client.batch.findUniqueOrThrow({ where: { id } });
  }

  startingWith(projectId: string, prefix: string): Promise<Batch[]> {
    return this.client.batch.findMany({ where: { projectId, id: idRange(prefix) }, take: 2 });
  }

  update(id: string, data: Partial<Pick<Batch, Progress | 'spend'>>): Promise<Batch> {
    return this.client.batch.update({ where: { id }, data });
  }

  running(id?: string): Promise<{ id: string; projectId: string }[]> {
    return this.client.batch.findMany({
      where: { id, status: 'running' },
      select: { id: true, projectId: true },
      orderBy: { sequence: 'asc' },
    });
  }

  async list(projectId: string, filter: { status?: RunStatus }, page: PageRequest): Promise<Page<Batch>> {
    const rows = await this.client.batch.findMany({
      where: { projectId, status: filter.status, sequence: before(page) },
      orderBy: { sequence: 'desc' },
      take: page.limit + 1,
    });
    return toPage(rows, page, (row) => row.sequence);
  }
}
