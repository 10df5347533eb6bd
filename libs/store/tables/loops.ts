import { before, type Page, type PageRequest, toPage } from '../page.js';
import { type Client, idRange, type LoopRun } from '../rows.js';

export class LoopTable {
  constructor(private readonly client: Client) {}

  create(
    data: Pick<LoopRun, 'projectId' | 'applies' | 'startedBy' | 'concurrency' | 'progress'>,
  ): Promise<LoopRun> {
    return this.client.loopRun.create({ data });
  }

  get(id: string): Promise<LoopRun> {
    return this.client.loopRun.findUniqueOrThrow({ where: { id } });
  }

  startingWith(projectId: string, prefix: string): Promise<LoopRun[]> {
    return this.client.loopRun.findMany({ where: { projectId, id: idRange(prefix) }, take: 2 });
  }

  latest(projectId: string): Promise<LoopRun | null> {
    return this.client.loopRun.findFirst({ where: { projectId }, orderBy: { sequence: 'desc' } });
  }

  running(id?: string): Promise<{ id: string; projectId: string }[]> {
    return this.client.loopRun.findMany({
      where: { id, status: 'running' },
      select: { id: true, projectId: true },
    });
  }

  /** The projects whose schedule calls for a run now. */
  async due(): Promise<string[]> {
    const rows = await this.client.$queryRaw<{ id: string }[]>`
      SELECT id FROM "Project" p
      WHERE "frozenReason" IS NULL AND conditions #>> '{policy,loop,everyHours}' IS NOT NULL AND NOT EXISTS (
        SELECT FROM "LoopRun" WHERE "projectId" = p.id AND (status = 'running'
          OR "endedAt" > now() - (p.conditions #>> '{policy,loop,everyHours}')::float8 * interval '1 hour'))`;
    return rows.map(({ id }) => id);
  }

  update(id: string, data: Partial<Pick<LoopRun, 'status' | 'progress' | 'endedAt'>>): Promise<LoopRun> {
    return this.client.loopRun.update({ where: { id }, data });
  }

  async list(projectId: string, page: PageRequest): Promise<Page<LoopRun>> {
    const rows = await this.client.loopRun.findMany({
      where: { projectId, sequence: before(page) },
      orderBy: { sequence: 'desc' },
      take: page.limit + 1,
    });
    return toPage(rows, page, (row) => row.sequence);
  }
}
