import { chmodSync, lstatSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const TICK_MS = 10;

/** Their types in `statfs`. On tmpfs, for one, a write through a memory map can leave a file's times alone. */
const STAMP_EVERY_WRITE = Object.values({ ext4: 0xef53, xfs: 0x58465342, btrfs: 0x9123683e });

/**
 * A time by the file system's clock, such that a file in this private folder whose ctime is earlier has not been
 * written since this call. That clock moves in ticks, so it waits for the next. Zero where no file can be trusted.
 */
export async function untouchedBefore(folder: string): Promise<number> {
  if (!STAMP_EVERY_WRITE.includes(statfsSync(folder).type)) return 0;
  const stamp = (): number => {
    chmodSync(folder, 0o700);
    return lstatSync(folder).ctimeMs;
  };
  const first = stamp();
  for (let waited = 0; waited < TICK_MS && stamp() === first; waited++) await sleep(1);
  return lstatSync(folder).ctimeMs;
}
