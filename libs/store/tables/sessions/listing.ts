import { Prisma } from '../../generated/client.js';
import { type Page, type PageRequest, toPage } from '../../page.js';
import type { Client, Session } from '../../rows.js';

export interface SessionFilter {
  /** By default, real work: run here, or imported. */
  kind?: Exclude<Session['kind'], 'trial'>;
  /** Each of its words must be in a prompt, or be the start of an id. */
  search?: string;
  /** Only the prompts of this live session. */
  liveId?: string;
  /** Lets a live session's latest prompt stand for all of them, also in a search. */
  fold?: boolean;
}

const { sql, join, empty } = Prisma;

/** Whether the session `p` has the word. */
function hasWord(word: string): Prisma.Sql {
  const anywhere = `%${word.replace(/[\\%_]/g, '\\$&')}%`;
  const asId = /^[\da-f]{4}[\da-f-]*$/i.test(word)
    ? sql`p.id::text ILIKE ${`${word}%`} OR p."liveId"::text ILIKE ${`${word}%`} OR`
    : empty;
  return sql`(${asId} coalesce(p.request ->> 'prompt', p.origin ->> 'title') ILIKE ${anywhere} OR EXISTS (
    SELECT FROM "TraceEvent" WHERE "sessionId" = p.id AND event ->> 'type' = 'prompt' AND event ->> 'text' ILIKE ${anywhere}))`;
}

function conditionsOf(
  projectId: string,
  { search = '', liveId, fold }: SessionFilter,
  { cursor }: PageRequest,
): Prisma.Sql[] {
  const standsFor = fold ? sql`(p.id = s.id OR p."liveId" = s."liveId")` : sql`p.id = s.id`;
  const words = search.split(/\s+/).filter(Boolean);
  return [
    sql`s."projectId" = ${projectId}::uuid`,
    ...words.map((word) => sql`EXISTS (SELECT FROM "Session" p WHERE ${standsFor} AND ${hasWord(word)})`),
    ...(liveId ? [sql`s."liveId" = ${liveId}::uuid`] : []),
    ...(fold
      ? [sql`NOT EXISTS (SELECT FROM "Session" WHERE "liveId" = s."liveId" AND sequence > s.sequence)`]
      : []),
    ...(cursor === undefined
      ? []
      : [
          sql`(s."createdAt", s.sequence) < (SELECT "createdAt", sequence FROM "Session"
            WHERE "projectId" = ${projectId}::uuid AND kind = ANY(enum_range(NULL::"SessionKind")) AND sequence = ${cursor})`,
        ]),
  ];
}

/** The latest first, by when they happened: an imported session may be much older than its row. */
export async function listSessions(
  client: Client,
  projectId: string,
  filter: SessionFilter,
  page: PageRequest,
): Promise<Page<Session>> {
  const where = join(conditionsOf(projectId, filter, page), ' AND ');
  const order = sql`ORDER BY "createdAt" DESC, sequence DESC LIMIT ${page.limit + 1}`;
  // One query for each kind, since the index gives them in order only within a kind.
  const ofKinds = (filter.kind ? [filter.kind] : ['work', 'imported']).map(
    (kind) => sql`(SELECT * FROM "Session" s WHERE kind = ${kind}::"SessionKind" AND ${where} ${order})`,
  );
  const rows = await client.$queryRaw<
    Session[]
  >`SELECT * FROM (${join(ofKinds, ' UNION ALL ')}) found ${order}`;
  return toPage(rows, page, (row) => row.sequence);
}
