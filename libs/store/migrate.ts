import { randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import pg from 'pg';
import { sha256 } from '#core/digest';
import { ConfigurationError, messageOf } from '#core/errors';
import { PACKAGE_ROOT } from '#core/package-root';

const MIGRATIONS = new URL('prisma/migrations/', PACKAGE_ROOT);
const LOCK_KEY = 72_707_369;

// Prisma's own table, so that its CLI agrees about what has been applied.
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

async function readMigrations(): Promise<Map<string, string>> {
  const folders = (await readdir(MIGRATIONS, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  const migrations = new Map<string, string>();
  for (const name of folders.map((folder) => folder.name).toSorted()) {
    migrations.set(name, await readFile(new URL(`${name}/migration.sql`, MIGRATIONS), 'utf8'));
  }
  return migrations;
}

/** Applies what is missing, all or nothing. Safe when several processes start at once. */
export async function migrate(url: string): Promise<void> {
  const migrations = await readMigrations();
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  await client.connect().catch((error: unknown) => {
    const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new ConfigurationError(
      `Can't connect to Postgres at ${client.host}:${client.port}: ${cause}. Check DATABASE_URL.`,
    );
  });
  try {
    await client.query('BEGIN');
    await client.query('SELECT pg_advisory_xact_lock($1)', [LOCK_KEY]);
    await client.query(CREATE_LEDGER);
    const applied = await client.query<{ name: string; checksum: string }>(
      'SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    );
    if (applied.rows.length === 0) await refuseIfInUse(client);
    for (const { name, checksum } of applied.rows) {
      const sql = migrations.get(name);
      if (sql === undefined || sha256(sql) !== checksum) {
        throw new ConfigurationError(
          `The database has a migration that this Pawl does not know (${name}). Upgrade Pawl, or give it a database of its own.`,
        );
      }
      migrations.delete(name);
    }
    for (const [name, sql] of migrations) {
      await client.query(sql);
      await client.query(
        'INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)',
        [randomUUID(), sha256(sql), name],
      );
    }
    await client.query('COMMIT');
  } finally {
    await client.end();
  }
}

/** DATABASE_URL is often set in a shell for the operator's own application, whose database this must not touch. */
async function refuseIfInUse(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ name: string }>(`
    SELECT relname AS name FROM pg_class c
    WHERE relnamespace = to_regnamespace(quote_ident(current_schema())) AND relkind = 'r' AND relname <> '_prisma_migrations'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e') LIMIT 1`);
  if (rows[0]) {
    throw new ConfigurationError(
      `DATABASE_URL names a database that another program uses (it has the table ${rows[0].name}). Give Pawl an empty one, or unset DATABASE_URL to use the embedded server.`,
    );
  }
}
