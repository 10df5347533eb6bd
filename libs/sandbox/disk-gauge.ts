import { execFile } from 'node:child_process';
import { statfs } from 'node:fs/promises';
import { SYSTEM_PATH } from './shell.js';

async function freeBytes(path: string): Promise<number> {
  const stats = await statfs(path).catch(() => undefined);
  return stats ? stats.bfree * stats.bsize : Infinity;
}

function usedBytes(folders: readonly string[], signal: AbortSignal): Promise<number> {
  return new Promise((resolve) => {
    // `du` fails when a file vanishes under it, and still prints its total.
    const script = 'exec du -skc -- "$@" 2>/dev/null';
    execFile(
      '/bin/sh',
      ['-c', script, 'sh', ...folders],
      { env: { PATH: SYSTEM_PATH }, signal },
      (_error, output) => resolve(Number(/(\d+)\ttotal\n$/.exec(output)?.[1] ?? 0) * 1024),
    );
  });
}

/**
 * Gives a test of whether the folders hold more than the limit. Adding them up is slow, so it is
 * done only after the disk has lost a quarter of the limit, to them or to anybody else.
 */
export async function diskGauge(
  folders: readonly [string, ...string[]],
  limitBytes: number,
  signal: AbortSignal,
): Promise<() => Promise<boolean>> {
  let highest = await freeBytes(folders[0]);
  return async () => {
    const free = await freeBytes(folders[0]);
    highest = Math.max(highest, free);
    if (!(highest - free >= limitBytes / 4)) return false;
    highest = free;
    return (await usedBytes(folders, signal)) > limitBytes;
  };
}
