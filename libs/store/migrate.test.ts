import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import getPort from 'get-port';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { backUp } from './backup/backup.js';
import { checkBackup, restore } from './backup/restore.js';
import { inOwnTransaction } from './connection.js';
import { applyMissing, lockSchema, migrate, readMigrations } from './migrate.js';
import { ownPostgres, query } from './testing/own-postgres.js';

const folder = mkdtempSync(path.join(tmpdir(), 'pawl-test-'));
let postgres: Awaited<ReturnType<typeof ownPostgres>>;
beforeAll(async () => void (postgres = await ownPostgres(folder)));
afterAll(async () => {
  await postgres.stop();
  rmSync(folder, { recursive: true });
});

const tablesIn = async (url: string) =>
  (await query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")).map(
    (row) => row.tablename,
  );
const newFile = () => path.join(folder, `${crypto.randomUUID()}.backup`);

describe('migrating', () => {
  it('is done once when several start at once, and refuses a database of another release', async () => {
    const url = await postgres.newDatabase();
    await Promise.all([migrate(url), migrate(url), migrate(url)]);
    expect(await query(url, 'TABLE _prisma_migrations')).toHaveLength((await readMigrations()).length);

    await query(url, "INSERT INTO _prisma_migrations VALUES ('x', 'x', now(), '2999_later')");
    await expect(migrate(url)).rejects.toThrow(/does not know \(2999_later\)\. Upgrade Pawl/);
    const file = newFile();
    await backUp(url, file);
    await expect(checkBackup(file)).rejects.toThrow(/does not know \(2999_later\)\. Upgrade Pawl/);

    await query(
      url,
      "DELETE FROM _prisma_migrations WHERE id = 'x'; UPDATE _prisma_migrations SET checksum = 'edited'",
    );
    await expect(migrate(url)).rejects.toThrow(/does not know/);
  });

  it("leaves another program's database untouched", async () => {
    const url = await postgres.newDatabase();
    await query(url, 'CREATE TABLE orders (id int)');
    await expect(migrate(url)).rejects.toThrow(/another program uses \(it has the table orders\)/);
    await expect(backUp(url, newFile())).rejects.toThrow(/holds no store of Pawl/);
    expect(await tablesIn(url)).toEqual(['orders']);
  });

  it('names a server that is not there, without the password', async () => {
    const port = await getPort({ host: '127.0.0.1' });
    const error = await migrate(`postgresql://pawl:hidden-word@127.0.0.1:${port}/pawl`).catch(String);
    expect(error).toContain(`Can't connect to Postgres at 127.0.0.1:${port}`);
    expect(error).not.toContain('hidden-word');
  });
});

describe('a backup of an earlier release', () => {
  const file = newFile();
  const AWKWARD = 'tab\t line\n\\.\n back\\slash \u2028 é 🦓';
  const ROWS = `SELECT name, sequence, "createdAt", (SELECT json_agg(md5(content) ORDER BY digest) FROM "Blob") FROM "Token"`;
  const restoreInto = async (url: string, from = file) => restore(url, from, await checkBackup(from));
  let source: string;

  beforeAll(async () => {
    source = await postgres.newDatabase();
    await inOwnTransaction(source, async (client) => {
      await lockSchema(client);
      await applyMissing(client, (await readMigrations()).slice(0, 1));
    });
    await query(
      source,
      `INSERT INTO "Token" (id, name, role, hash, sequence) VALUES (gen_random_uuid(), $1, 'viewer', 'a', 7)`,
      [AWKWARD],
    );
    await query(source, `INSERT INTO "Blob" VALUES ('large', $1)`, [
      Buffer.alloc(3 * 2 ** 20, '\0\n\xff', 'latin1'),
    ]);
    expect(await backUp(source, file)).toMatchObject({ Token: 1, Blob: 1, Trial: 0 });
  });

  it('is private, and replaces no file', async () => {
    expect(statSync(file).mode & 0o077).toBe(0);
    await expect(backUp(source, file)).rejects.toThrow(/exists/);
    const nowhere = path.join(folder, 'no/such');
    await expect(backUp(source, nowhere)).rejects.toThrow(`Can't write ${nowhere} (ENOENT)`);
  });

  it('is restored exactly, migrated on, and only into an empty store', async () => {
    const url = await postgres.newDatabase();
    expect(await restoreInto(url)).toMatchObject({ Token: 1, Blob: 1 });
    expect(await query(url, ROWS)).toEqual(await query(source, ROWS));
    await expect(query(url, 'DELETE FROM "Blob"')).rejects.toThrow(/append-only/);
    await expect(
      query(url, `INSERT INTO "TraceEvent" VALUES (gen_random_uuid(), 0, now(), '{}')`),
    ).rejects.toThrow(/foreign key/);
    const next = `INSERT INTO "Token" (id, name, role, hash) VALUES (gen_random_uuid(), 'b', 'viewer', 'b') RETURNING sequence`;
    expect(await query(url, next)).toEqual([{ sequence: 8 }]);
    await expect(restoreInto(url)).rejects.toThrow(/not empty/);
  });

  it('is refused when it is cut off or altered, even after it was checked, and leaves nothing behind', async () => {
    const url = await postgres.newDatabase();
    const [bytes, manifest] = [readFileSync(file), await checkBackup(file)];
    const plain = gunzipSync(bytes);
    const damaged = [
      [bytes.subarray(0, -4), /cut off/],
      [gzipSync(plain.subarray(0, -37)), /cut off/],
      [gzipSync(Buffer.from(plain.toString('latin1').replace('slash', 'slosh'), 'latin1')), /altered/],
      [Buffer.from('Some notes\n'), /not a whole backup/],
    ] as const;
    for (const [content, message] of damaged) {
      const copy = newFile();
      writeFileSync(copy, content);
      await expect(checkBackup(copy)).rejects.toThrow(message);
      await expect(restore(url, copy, manifest)).rejects.toThrow(message);
    }
    expect(await tablesIn(url)).toEqual([]);
  });

  it('holds one moment, whatever commits while it is written, and leaves no file if it is stopped', async () => {
    const writer = new pg.Client(source);
    await writer.connect();
    await writer.query('BEGIN; LOCK TABLE "Token"');
    const copy = newFile();
    const counts = backUp(source, copy);
    await expect
      .poll(() => query(source, 'SELECT FROM pg_locks WHERE NOT granted'), { timeout: 60_000 })
      .toHaveLength(1);
    expect(existsSync(copy)).toBe(false);
    await writer.query(
      `INSERT INTO "Token" (id, name, role, hash) VALUES (gen_random_uuid(), 'late', 'viewer', 'late'); COMMIT`,
    );
    await writer.end();
    expect(await counts).toMatchObject({ Token: 1 });

    const before = readdirSync(folder);
    await expect(backUp(source, newFile(), AbortSignal.abort())).rejects.toThrow(/abort/);
    expect(readdirSync(folder)).toEqual(before);
  });
});
