import { PrismaPg } from '@prisma/adapter-pg';

const POOL_SIZE = 10;
const CONNECT_MS = 30_000;
const STATEMENT_MS = 120_000;

const SETTINGS = [
  // The adapter sends times without a zone, so the session's must be UTC whatever the server's is.
  'TimeZone=UTC',
  // A process that is paused or cut off within a transaction must not keep its project's lock.
  'idle_in_transaction_session_timeout=20s',
  // The statements are small, so compiling one costs more than it saves.
  'jit=off',
];

const names = new Map<string, string>();

/**
 * Prepares the statements written by hand, which are few and frequent. Prisma's own, which name the
 * schema, are not: their texts are endless, and the best plan for a filtered list depends on the values.
 */
function statementName({ sql }: { sql: string }): string {
  if (sql.includes('"public".')) return '';
  const name = names.get(sql) ?? `pawl_${names.size}`;
  names.set(sql, name);
  return name;
}

export function adapterFor(url: string): PrismaPg {
  return new PrismaPg(
    {
      connectionString: url,
      max: POOL_SIZE,
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: STATEMENT_MS,
      options: SETTINGS.map((setting) => `-c ${setting}`).join(' '),
    },
    { statementNameGenerator: statementName },
  );
}
