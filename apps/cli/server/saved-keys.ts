import { readFile, rename, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { SERVICES } from '#agent/builtin/providers/connect';
import { tokenSchema } from '#core/agents/fields';
import { ConfigurationError } from '#core/errors';
import { homePath, openHome } from './home.js';

export const KEY_VARIABLES = {
  anthropic: SERVICES.anthropic.keyVariable,
  openai: SERVICES.openai.keyVariable,
};

const keysSchema = z.partialRecord(z.enum(KEY_VARIABLES), tokenSchema);
export type SavedKeys = z.infer<typeof keysSchema>;

/** In the data folder, which no sandbox can see and no backup holds. */
export function keysFile(env: NodeJS.ProcessEnv): string {
  return path.join(homePath(env), 'keys.json');
}

export async function readKeys(env: NodeJS.ProcessEnv): Promise<SavedKeys> {
  const file = keysFile(env);
  const info = await stat(file).catch(() => undefined);
  if (!info) return {};
  if (info.mode & 0o077)
    throw new ConfigurationError(
      `Other users can read ${file}. Run \`chmod 600\` on it, and consider new keys.`,
    );
  try {
    return keysSchema.parse(JSON.parse(new TextDecoder().decode(await readFile(file))));
  } catch {
    // The parser's own message could quote a key.
    throw new ConfigurationError(`${file} is damaged. Delete it, and run \`pawl auth login\` again.`);
  }
}

export async function writeKeys(env: NodeJS.ProcessEnv, keys: SavedKeys): Promise<void> {
  await openHome(env);
  const draft = `${keysFile(env)}.${process.pid}`;
  await writeFile(draft, JSON.stringify(keys), { mode: 0o600 });
  await rename(draft, keysFile(env));
}

/** From here on a saved key is one of the environment's, so all that hides or guards those covers it too. */
export async function useSavedKeys(env: NodeJS.ProcessEnv): Promise<void> {
  for (const [name, key] of Object.entries(await readKeys(env))) if (!env[name]?.trim()) env[name] = key;
}
