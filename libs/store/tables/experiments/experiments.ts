import type { Verdict } from '#core/gate/reading';
import type { RunStatus } from '#core/money/spend';
import { before, type Page, type PageRequest, toPage } from '../../page.js';
import { type Client, type Experiment, idRange, type Modification } from '../../rows.js';

type Progress = 'status' | 'sharedTrials' | 'error' | 'cancelReason' | 'endedAt';
type NewExperiment = Omit<
  Experiment,
  'id' | 'createdAt' | 'sequence' | 'voidReason' | Exclude<Progress, 'sharedTrials'>
>;

export type ExperimentWithModification = Experiment & {
  modification: Modification | null;
  /** The experiment that went on from its pairs, if one did. */
  continuedById?: string;
};

export class ExperimentTable {
  constructor(private readonly client: Client) {}

  create(data: NewExperiment): Promise<Experiment> {
    return this.client.experiment.create({ data });
  }

  get(id: string): Promise<Experiment> {
    return this.client.experiment.findUniqueOrThrow({ where: { id } });
  }

  async startingWith(projectId: string, prefix: string): Promise<ExperimentWithModification[]> {
    const rows = await this.client.experiment.findMany({
      where: { projectId, id: idRange(prefix) },
      include: { modification: true },
      take: 2,
    });
    return this.withContinuations(projectId, rows);
  }

  update(
    id: string,
    data: Partial<
      Pick<Experiment, Progress | 'spend' | 'reading' | 'warnings' | 'concurrency' | 'maxUsd' | 'voidReason'>
    >,
  ): Promise<Experiment> {
    return this.client.experiment.update({ where: { id }, data });
  }

  /** Oldest first. */
  withKey(projectId: string, evidenceKey: string): Promise<Experiment[]> {
    return this.client.experiment.findMany({
      where: { projectId, evidenceKey },
      orderBy: { sequence: 'asc' },
    });
  }

  /** The last test of rules that counted a pair, and is not void. */
  latestRuleTest(projectId: string): Promise<Experiment | null> {
    return this.client.experiment.findFirst({
      where: { projectId, purpose: 'rules', voidReason: null, reading: { path: ['pairs'], gt: 0 } },
      orderBy: { sequence: 'desc' },
    });
  }

  latestWithKey(projectId: string, evidenceKey: string): Promise<Experiment | null> {
    return this.client.experiment.findFirst({
      where: { projectId, evidenceKey },
      orderBy: { sequence: 'desc' },
    });
  }

  /** An experiment that continues an earlier one is not counted. */
  countAutonomousSince(projectId: string, since: Date): Promise<number> {
    return this.client.experiment.count({
      where: { projectId, autonomousIndex: { not: null }, continuesId: null, createdAt: { gte: since } },
    });
  }

  running(id?: string): Promise<{ id: string; projectId: string }[]> {
    return this.client.experiment.findMany({
      where: { id, status: 'running' },
      select: { id: true, projectId: true },
      orderBy: { sequence: 'asc' },
    });
  }

  runningWithTrial(trialId: string): Promise<Experiment[]> {
    return this.client.$queryRaw<Experiment[]>`
      SELECT * FROM "Experiment" WHERE status = 'running' AND id IN (
        SELECT "experimentId" FROM "Pair" WHERE "baselineId" = ${trialId}::uuid OR "candidateId" = ${trialId}::uuid
      ) ORDER BY sequence`;
  }

  /** Whether a session that it pays for has not yet reported what it spent. */
  async isSettling(experimentId: string): Promise<boolean> {
    const where = { status: 'running', trial: { experimentId } } as const;
    return (await this.client.session.findFirst({ where, select: { id: true } })) !== null;
  }

  /** The experiments that are not void yet, and have one of these trials in a pair. */
  withAnyTrial(trialIds: readonly string[]): Promise<Experiment[]> {
    return this.client.$queryRaw<Experiment[]>`
      SELECT * FROM "Experiment" WHERE "voidReason" IS NULL AND id IN (
        SELECT "experimentId" FROM "Pair" WHERE "baselineId" = ANY(${trialIds}::uuid[])
        UNION SELECT "experimentId" FROM "Pair" WHERE "candidateId" = ANY(${trialIds}::uuid[])
      ) ORDER BY sequence`;
  }

  /** The finished experiments against this baseline, leaving out any that is void or is not its modification's latest. */
  finishedAgainst(projectId: string, baselineDigest: string): Promise<ExperimentWithModification[]> {
    return this.client.experiment
      .findMany({
        where: { projectId, baselineDigest, status: 'finished', voidReason: null },
        include: { modification: true },
      })
      .then((rows) => rows.filter((row) => row.modification?.experimentId === row.id));
  }

  /** The finished comparisons whose candidate had this harness. */
  comparisonsOf(projectId: string, candidateDigest: string): Promise<Experiment[]> {
    return this.client.experiment.findMany({
      where: { projectId, purpose: 'comparison', candidateDigest, status: 'finished', voidReason: null },
    });
  }

  async list(
    projectId: string,
    filter: { status?: RunStatus; modificationId?: string },
    page: PageRequest,
  ): Promise<Page<ExperimentWithModification>> {
    const rows = await this.client.experiment.findMany({
      where: {
        projectId,
        status: filter.status,
        modificationId: filter.modificationId,
        sequence: before(page),
      },
      include: { modification: true },
      orderBy: { sequence: 'desc' },
      take: page.limit + 1,
    });
    return toPage(await this.withContinuations(projectId, rows), page, (row) => row.sequence);
  }

  async verdicts(ids: readonly string[]): Promise<Map<string, Verdict | null>> {
    const rows = await this.client.$queryRaw<{ id: string; verdict: Verdict | null }[]>`
      SELECT id, reading ->> 'verdict' AS verdict FROM "Experiment" WHERE id = ANY(${ids}::uuid[])`;
    return new Map(rows.map(({ id, verdict }) => [id, verdict]));
  }

  private async withContinuations(
    projectId: string,
    rows: ExperimentWithModification[],
  ): Promise<ExperimentWithModification[]> {
    const ended = rows.filter(({ endedAt }) => endedAt);
    if (ended.length === 0) return rows;
    const later = await this.client.experiment.findMany({
      where: {
        projectId,
        evidenceKey: { in: ended.map((row) => row.evidenceKey) },
        continuesId: { not: null },
      },
      select: { id: true, continuesId: true },
    });
    return rows.map((row) => ({
      ...row,
      continuedById: later.find((one) => one.continuesId === row.id)?.id,
    }));
  }
}
