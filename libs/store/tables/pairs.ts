import type { Client, Pair, Trial } from '../rows.js';

export type Arm = Pick<
  Trial,
  'id' | 'taskId' | 'status' | 'passed' | 'measures' | 'simulated' | 'attempts' | 'notBefore' | 'sequence'
>;

export interface PairOfTrials {
  index: number;
  baseline: Arm;
  candidate: Arm;
}

type PairRow = Arm & { index: number };

export class PairTable {
  constructor(private readonly client: Client) {}

  async create(pairs: Pair[]): Promise<void> {
    await this.client.pair.createMany({ data: pairs });
  }

  /** In scheduled order. */
  async from(experimentId: string, index: number, limit = 2 ** 31 - 1): Promise<PairOfTrials[]> {
    const rows = await this.client.$queryRaw<PairRow[]>`
      SELECT pair.index, t.id, t."taskId", t.status, t.passed, t.measures, t.simulated, t.attempts,
        t."notBefore", t.sequence
      FROM (
        SELECT * FROM "Pair" WHERE "experimentId" = ${experimentId}::uuid AND index >= ${index}
        ORDER BY index LIMIT ${limit}
      ) pair JOIN "Trial" t ON t.id IN (pair."baselineId", pair."candidateId")
      ORDER BY pair.index, t.id = pair."candidateId"`;
    return rows.flatMap((baseline, at) => {
      const candidate = rows[at + 1];
      return at % 2 === 0 && candidate ? [{ index: baseline.index, baseline, candidate }] : [];
    });
  }

  async dropFrom(experimentId: string, index: number): Promise<void> {
    await this.client.pair.deleteMany({ where: { experimentId, index: { gte: index } } });
  }

  /**
   * The oldest trial that is the baseline of some pair, but of none of this experiment's.
   * Finished or not: the ones that finish first are no fair sample.
   */
  async nextSharedBaseline(
    experimentId: string,
    like: Pick<Trial, 'projectId' | 'agentDigest' | 'harnessDigest' | 'taskDigest'>,
    since: Date,
  ): Promise<Arm | null> {
    const [trial] = await this.client.$queryRaw<Arm[]>`
      SELECT id, "taskId", status, passed, measures, simulated, attempts, "notBefore", sequence FROM "Trial" t
      WHERE "projectId" = ${like.projectId}::uuid AND "agentDigest" = ${like.agentDigest}
        AND "harnessDigest" = ${like.harnessDigest} AND "taskDigest" = ${like.taskDigest}
        AND status NOT IN ('lost', 'cancelled') AND "createdAt" > ${since}
        AND EXISTS (SELECT FROM "Pair" WHERE "baselineId" = t.id)
        AND NOT EXISTS (SELECT FROM "Pair" WHERE "baselineId" = t.id AND "experimentId" = ${experimentId}::uuid)
      ORDER BY sequence LIMIT 1`;
    return trial ?? null;
  }

  async countShared(experimentId: string, evidenceKey: string): Promise<number> {
    return this.client.pair.count({
      where: { experimentId, baseline: { experiment: { evidenceKey: { not: evidenceKey } } } },
    });
  }
}
