import { randomUUID } from 'node:crypto';
import { utimesSync } from 'node:fs';
import { lstat, mkdir, readdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { removeTree } from './host.js';

const UNUSED_MS = 14 * 86_400_000;
const UNFINISHED_MS = 86_400_000;
const UNFINISHED = '.partial-';

function markUsed(path: string): boolean {
  try {
    utimesSync(path, new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

async function tryLock(path: string): Promise<(() => Promise<void>) | undefined> {
  try {
    // The lock only saves work. What keeps an entry whole is the rename, so a lost lock is harmless.
    return await lockfile.lock(path, { realpath: false, stale: 15_000, onCompromised: () => undefined });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ELOCKED') return undefined;
    throw error;
  }
}

async function buildEntry(path: string, build: (folder: string) => Promise<void>): Promise<void> {
  const partial = `${path}${UNFINISHED}${randomUUID()}`;
  await mkdir(partial);
  try {
    await build(partial);
    await rename(partial, path);
  } catch (error) {
    await removeTree(partial);
    if (!markUsed(path)) throw error;
  }
}

/** The folder `name` in `cache`, built once however many processes ask. It appears whole or not at all. */
export async function cachedFolder(
  cache: string,
  name: string,
  build: (folder: string) => Promise<void>,
  signal?: AbortSignal,
): Promise<string> {
  const path = join(cache, name);
  for (let pause = 10; !markUsed(path); pause = Math.min(2 * pause, 250)) {
    signal?.throwIfAborted();
    await mkdir(cache, { recursive: true, mode: 0o700 });
    const release = await tryLock(path);
    if (!release) {
      await sleep(pause);
      continue;
    }
    try {
      if (!markUsed(path)) await buildEntry(path, build);
    } finally {
      await release().catch(() => undefined);
    }
  }
  return path;
}

export async function pruneCache(cache: string): Promise<void> {
  for (const name of await readdir(cache).catch(() => [])) {
    const path = join(cache, name);
    const stats = await lstat(path).catch(() => undefined);
    const keptMs = name.includes(UNFINISHED) ? UNFINISHED_MS : UNUSED_MS;
    if (!stats || Date.now() - stats.mtimeMs < keptMs) continue;
    // Moved first, so that nobody takes a half-removed entry for a whole one.
    const doomed = join(cache, `${UNFINISHED}${randomUUID()}`);
    await rename(path, doomed).then(
      () => removeTree(doomed),
      () => undefined,
    );
  }
}
