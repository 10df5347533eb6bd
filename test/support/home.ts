import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync } from 'node:fs';
import path from 'node:path';
import { inject } from 'vitest';
import { migrate } from '#store/migrate';
import { EmbeddedPostgres } from '#store/postgres/embedded';
import { tempFolder } from './files.js';

let template: Promise<string> | undefined;

async function makeTemplate() {
  const home = mkdtempSync(path.join(inject('runFolder'), 'home-'));
  const postgres = await EmbeddedPostgres.acquire(home);
  await migrate(postgres.url).finally(() => postgres.release());
  // Only a crash of the machine could tell the difference.
  appendFileSync(path.join(home, 'postgres/cluster/data/postgresql.auto.conf'), 'fsync = off\n');
  return path.join(home, 'postgres');
}

/** A data folder with an empty store. It is a copy, since creating a Postgres takes seconds. */
export async function newHome() {
  const home = tempFolder();
  // Node's own `cp` would not keep the owner.
  execFileSync('cp', ['-a', await (template ??= makeTemplate()), home]);
  return home;
}
