import { messageOf } from '#core/errors';

export const DATABASE_FULL = "The database's disk is full. Free some space, and what was under way goes on.";

/** Postgres's `disk_full`. The driver gives the code as a field, and Prisma in its message. */
export function isDatabaseFull(error: unknown): boolean {
  return (error as { code?: unknown } | null)?.code === '53100' || messageOf(error).includes('Code: `53100`');
}
