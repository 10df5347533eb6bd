import type { Client } from '../rows.js';

export interface ProviderLoad {
  name: string;
  /** That use it or wait for it. */
  sessions: number;
  /** What its last 429 cut the limit to, and how long ago. Null if it never sent one. */
  backoff: { concurrency: number; seconds: number } | null;
}

/** The line of sessions for each provider. A session leaves it by ending, so a dead worker's place frees itself. */
export class ProviderTable {
  constructor(private readonly client: Client) {}

  /** The provider's row lock makes tickets visible in their order, so nobody can miss a session ahead. */
  async joinLine(name: string, sessionId: string): Promise<void> {
    await this.client.$executeRaw`
      WITH issued AS (
        INSERT INTO "Provider" AS p (name, tickets) VALUES (${name}, 1)
        ON CONFLICT (name) DO UPDATE SET tickets = p.tickets + 1 RETURNING tickets
      )
      UPDATE "Session" SET provider = ${name}, ticket = issued.tickets FROM issued
      WHERE id = ${sessionId}::uuid AND "leaseUntil" IS NOT NULL`;
  }

  /** With `aheadOf`, only the sessions that come before that trial's: earlier trials, and all real work. */
  loads(name?: string, aheadOf?: string): Promise<ProviderLoad[]> {
    return this.client.$queryRaw`
      SELECT name, (
        SELECT count(*)::int FROM "Session" WHERE "leaseUntil" > '-infinity' AND provider = p.name
          AND (kind <> 'trial' OR ticket < (SELECT ticket FROM "Session" WHERE id = ${aheadOf}::uuid)) IS NOT FALSE
      ) AS sessions, CASE WHEN "limitedAt" IS NOT NULL THEN
        json_build_object('concurrency', concurrency, 'seconds', extract(epoch FROM now() - "limitedAt")) END AS backoff
      FROM "Provider" p WHERE name = coalesce(${name}, name)`;
  }

  /** False when another did so within `seconds`. */
  async backOff(name: string, concurrency: number, seconds: number): Promise<boolean> {
    const count = await this.client.$executeRaw`
      UPDATE "Provider" SET concurrency = ${concurrency}, "limitedAt" = now()
      WHERE name = ${name} AND coalesce("limitedAt" < now() - make_interval(secs => ${seconds}), true)`;
    return count === 1;
  }
}
