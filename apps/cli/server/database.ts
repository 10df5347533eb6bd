import { EmbeddedPostgres } from '#store/postgres/embedded';
import { openHome } from './home.js';
import { settingsFrom } from './settings.js';

export interface Database {
  url: string;
  release(): Promise<void>;
}

/** The one at DATABASE_URL, else the data folder's own. */
export async function openDatabase(env: NodeJS.ProcessEnv): Promise<Database> {
  const { databaseUrl: url } = settingsFrom(env);
  return url ? { url, release: () => Promise.resolve() } : EmbeddedPostgres.acquire(await openHome(env));
}
