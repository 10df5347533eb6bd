import type { Friction } from '#core/friction/signals';
import type { SessionRequest } from '#core/sessions/session';
import { NO_TOTALS, type TraceTotals } from '#core/sessions/trace';
import type { Page, PageRequest } from '../../page.js';
import { type Client, idRange, type Session } from '../../rows.js';
import { listSessions, type SessionFilter } from './listing.js';

export interface Lease {
  worker: string;
  seconds: number;
}

export type LivePromptRow = Pick<Session, 'liveId' | 'totals' | 'friction'> & { title: string };

export interface SessionEnd {
  status: Session['status'];
  result?: NonNullable<Session['result']>;
  friction?: Friction;
  error?: string;
}

type EndedSession = Pick<Session, 'kind' | 'trialId' | 'liveId'>;

/** Leases run on the database's clock, the one clock that all workers share. */
export class SessionTable {
  constructor(private readonly client: Client) {}

  /** The latest error of a trial that waits to be retried. Only the last 100 sessions are read, to keep it quick. */
  async errorAwaitingRetry(projectId: string): Promise<string | undefined> {
    const [row] = await this.client.$queryRaw<{ error: string }[]>`
      SELECT s.error FROM (
        SELECT error, "trialId", sequence FROM "Session" WHERE "projectId" = ${projectId}::uuid AND kind = 'trial'
        ORDER BY sequence DESC LIMIT 100
      ) s JOIN "Trial" t ON t.id = s."trialId"
      WHERE s.error IS NOT NULL AND t.status IN ('pending', 'queued') AND t.failures > 0 ORDER BY s.sequence DESC LIMIT 1`;
    return row?.error;
  }

  async lastErrorOf(batchId: string, taskId: string): Promise<string | null> {
    const session = await this.client.session.findFirst({
      where: { trial: { batchId, taskId }, error: { not: null } },
      orderBy: { sequence: 'desc' },
      select: { error: true },
    });
    return session?.error ?? null;
  }

  /** Queues real work, or a run of the proposer if there is no request. */
  queue(projectId: string, harnessDigest: string, request?: SessionRequest): Promise<Session> {
    return this.client.session.create({
      data: {
        projectId,
        kind: request ? 'work' : 'proposer',
        harnessDigest,
        request,
        liveId: request?.live?.id,
        status: 'queued',
        totals: NO_TOTALS,
      },
    });
  }

  queueDrafter(projectId: string, harnessDigest: string): Promise<Session> {
    return this.client.session.create({
      data: { projectId, kind: 'drafter', harnessDigest, status: 'queued', totals: NO_TOTALS },
    });
  }

  /** A live session's prompt goes to the worker that holds its sandbox, for as long as that worker is alive. */
  async claim(id: string, lease: Lease, workerId?: string): Promise<Session | null> {
    const [session] = await this.client.$queryRaw<Session[]>`
      UPDATE "Session" SET status = 'running', worker = ${lease.worker},
        "leaseUntil" = now() + make_interval(secs => ${lease.seconds})
      WHERE id = ${id}::uuid AND status = 'queued' AND NOT EXISTS (
        SELECT FROM "LiveSession" l JOIN "Worker" w ON w.id = l."keeperId"
        WHERE l.id = "liveId" AND w."leaseUntil" > now() AND w.id IS DISTINCT FROM ${workerId ?? null}::uuid
      ) RETURNING *`;
    return session ?? null;
  }

  /**
   * Marks a queued trial as running, and starts a session for this attempt at it. Returns the session's id,
   * or null if the trial is not queued: of several workers that were handed one trial, only one gets it.
   */
  async claimTrial(trialId: string, lease: Lease): Promise<string | null> {
    const [session] = await this.client.$queryRaw<{ id: string }[]>`
      WITH trial AS (
        UPDATE "Trial" SET status = 'running', attempts = attempts + 1
        WHERE id = ${trialId}::uuid AND status = 'queued' RETURNING *
      )
      INSERT INTO "Session" (id, "projectId", "trialId", kind, "harnessDigest", status, worker, "leaseUntil", totals)
      SELECT gen_random_uuid(), "projectId", id, 'trial', "harnessDigest", 'running', ${lease.worker},
        now() + make_interval(secs => ${lease.seconds}), ${JSON.stringify(NO_TOTALS)}::jsonb
      FROM trial RETURNING id`;
    return session?.id ?? null;
  }

  /** Returns false, and writes nothing, if no worker holds the session any more. */
  async setProgress(id: string, totals: TraceTotals, draft: string | null): Promise<boolean> {
    const where = { id, leaseUntil: { not: null } };
    return (await this.client.session.updateMany({ where, data: { totals, draft } })).count > 0;
  }

  /** Returns null, and writes nothing, if no worker holds the session any more. */
  async end(
    id: string,
    { status, result, friction, error }: SessionEnd,
    totals: TraceTotals,
  ): Promise<EndedSession | null> {
    const [session] = await this.client.$queryRaw<EndedSession[]>`
      UPDATE "Session" SET status = ${status}::"SessionStatus", totals = ${JSON.stringify(totals)}::jsonb,
        result = ${result ? JSON.stringify(result) : null}::jsonb,
        friction = ${friction ? JSON.stringify(friction) : null}::jsonb, error = ${error ?? null},
        draft = NULL, "leaseUntil" = NULL, "endedAt" = clock_timestamp()
      WHERE id = ${id}::uuid AND "leaseUntil" IS NOT NULL RETURNING kind, "trialId", "liveId"`;
    return session ?? null;
  }

  /** With `runId`, only that session, or the prompt of that live session. */
  queued(runId?: string): Promise<{ id: string; runId: string; keeperId: string | null }[]> {
    return this.client.$queryRaw`
      SELECT s.id, coalesce(s."liveId", s.id) AS "runId", l."keeperId"
      FROM "Session" s LEFT JOIN "LiveSession" l ON l.id = s."liveId"
      WHERE s.status = 'queued' AND (${runId ?? null}::uuid IS NULL OR coalesce(s."liveId", s.id) = ${runId ?? null}::uuid)`;
  }

  /** Extends the leases. Returns the sessions that should go on: those still held, and not cancelled. */
  async renew(ids: string[], seconds: number): Promise<string[]> {
    const rows = await this.client.$queryRaw<{ id: string; wanted: boolean }[]>`
      UPDATE "Session" s SET "leaseUntil" = now() + make_interval(secs => ${seconds})
      WHERE id = ANY(${ids}::uuid[]) AND "leaseUntil" IS NOT NULL
      RETURNING id, status = 'running'
        AND NOT EXISTS (SELECT FROM "Trial" WHERE id = s."trialId" AND status = 'cancelled') AS wanted`;
    return rows.filter(({ wanted }) => wanted).map(({ id }) => id);
  }

  /** The sessions whose lease has run out. None for `graceSeconds` after the database restarts, so that workers can renew first. */
  expired(graceSeconds: number): Promise<{ id: string; projectId: string }[]> {
    return this.client.$queryRaw`
      SELECT id, "projectId" FROM "Session"
      WHERE "leaseUntil" < now() AND pg_postmaster_start_time() <= now() - make_interval(secs => ${graceSeconds})`;
  }

  /** The session, locked, if it is still held; with `onlyExpired`, if its lease has run out too. */
  async lockHeld(id: string, onlyExpired: boolean): Promise<Session | null> {
    const [session] = await this.client.$queryRaw<Session[]>`
      SELECT * FROM "Session" WHERE id = ${id}::uuid AND "leaseUntil" IS NOT NULL
        AND (NOT ${onlyExpired} OR "leaseUntil" < now()) FOR NO KEY UPDATE`;
    return session ?? null;
  }

  /** Only sets the status. A running session's worker sees that at its next heartbeat, stops it and reports what it spent. */
  async cancel(id: string): Promise<void> {
    await this.client.$executeRaw`
      UPDATE "Session" SET status = 'cancelled', "endedAt" = CASE WHEN status = 'queued' THEN now() END
      WHERE id = ${id}::uuid AND status IN ('queued', 'running')`;
  }

  get(id: string): Promise<Session> {
    return this.client.session.findUniqueOrThrow({ where: { id } });
  }

  startingWith(projectId: string, prefix: string): Promise<Session[]> {
    return this.client.session.findMany({ where: { projectId, id: idRange(prefix) }, take: 2 });
  }

  ofTrial(trialId: string): Promise<Session[]> {
    return this.client.session.findMany({ where: { trialId }, orderBy: { sequence: 'asc' } });
  }

  list(projectId: string, filter: SessionFilter, page: PageRequest): Promise<Page<Session>> {
    return listSessions(this.client, projectId, filter, page);
  }

  /** What the prompts of these live sessions came to, oldest first. */
  promptsOf(liveIds: string[]): Promise<LivePromptRow[]> {
    return this.client.$queryRaw`
      SELECT s."liveId", l.title, s.totals, s.friction FROM "Session" s JOIN "LiveSession" l ON l.id = s."liveId"
      WHERE s."liveId" = ANY(${liveIds}::uuid[]) ORDER BY s.sequence`;
  }
}
