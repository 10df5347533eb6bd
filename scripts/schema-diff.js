// Compares the migrations with prisma/schema.prisma, on a throwaway database.
//   node scripts/schema-diff.js         exits 1, with the SQL that is missing, if they differ
//   node scripts/schema-diff.js NAME    writes that SQL as a new migration
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PrismaPg } from '@prisma/adapter-pg';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as glue from '@prisma/schema-engine-wasm/schema_engine_bg';
import pg from 'pg';
import { migrate } from '#store/migrate';
import { EmbeddedPostgres } from '#store/postgres/embedded';

const { CHAR, TEXT } = pg.types.builtins;
const [CHAR_ARRAY, NAME_ARRAY, TEXT_ARRAY] = [1002, 1003, 1009];

/** The adapter knows none of the catalog's own types, and each reads fine as text. */
function readableType(oid) {
  if (oid === CHAR) return TEXT;
  return oid === CHAR_ARRAY || oid === NAME_ARRAY ? TEXT_ARRAY : oid;
}

class CatalogPool extends pg.Pool {
  async query(config, values) {
    const parsers = config.types ?? pg.types;
    const types = { getTypeParser: (oid, format) => parsers.getTypeParser(readableType(oid), format) };
    const result = await super.query({ ...config, types }, values);
    // The engine panics on the rows that Postgres 18 lists for NOT NULL, and compares no constraint of this kind.
    const listsConstraints = result.fields.some(({ name }) => name === 'constraint_definition');
    return {
      rowCount: result.rowCount,
      rows: listsConstraints ? [] : result.rows,
      fields: result.fields.map(({ name, dataTypeID }) => ({ name, dataTypeID: readableType(dataTypeID) })),
    };
  }
}

/** The WebAssembly build of Prisma's schema engine: the native one is a download. */
async function loadEngine() {
  globalThis.PRISMA_WASM_PANIC_REGISTRY = { set_message: console.error };
  const file = new URL(
    'schema_engine_bg.wasm',
    import.meta.resolve('@prisma/schema-engine-wasm/schema_engine_bg'),
  );
  const wasm = new WebAssembly.Instance(new WebAssembly.Module(await readFile(file)), {
    './schema_engine_bg.js': glue,
  });
  glue.__wbg_set_wasm(wasm.exports);
  wasm.exports.__wbindgen_start?.();
  return glue.SchemaEngine;
}

async function missingSql(url) {
  const files = [{ path: 'schema.prisma', content: await readFile('prisma/schema.prisma', 'utf8') }];
  const pool = new CatalogPool({ connectionString: url, max: 1 });
  try {
    const adapter = bindMigrationAwareSqlAdapterFactory(new PrismaPg(pool));
    const datamodels = files.map((file) => [file.path, file.content]);
    const engine = await (await loadEngine()).new({ datamodels }, () => {}, adapter);
    const { exitCode, stdout } = await engine.diff({
      from: { tag: 'schemaDatasource', files, configDir: 'prisma' },
      to: { tag: 'schemaDatamodel', files },
      script: true,
      exitCode: true,
      filters: { externalTables: [], externalEnums: [] },
    });
    return exitCode === 0 ? null : stdout;
  } finally {
    await pool.end();
  }
}

const home = await mkdtemp(path.join(tmpdir(), 'pawl-schema-'));
const postgres = await EmbeddedPostgres.acquire(home);
try {
  await migrate(postgres.url);
  const sql = await missingSql(postgres.url);
  const name = process.argv[2];
  if (sql === null) {
    console.log('The migrations match the schema.');
  } else if (name) {
    const folder = `prisma/migrations/${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}_${name}`;
    await mkdir(folder);
    await writeFile(`${folder}/migration.sql`, sql);
    console.log(`Wrote ${folder}/migration.sql`);
  } else {
    console.error(
      `The schema has drifted from the migrations. Run \`npm run schema -- NAME\` to add:\n\n${sql}`,
    );
    process.exitCode = 1;
  }
} finally {
  await postgres.release();
  await rm(home, { recursive: true });
}
