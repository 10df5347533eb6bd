import { z } from 'zod';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { m: 60_000, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,4})([mhdw])$/;
const dateSchema = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** Where a window starts: a time ago, such as `7d`, a date, or `all`. */
export const sinceSchema = z
  .string()
  .refine(
    (since) => since === 'all' || DURATION.test(since) || dateSchema.safeParse(since).success,
    'must be a time ago such as 90m, 12h, 7d or 4w, a date such as 2026-03-01, or all',
  );

export function startOf(since: string): Date {
  if (since === 'all') return new Date(0);
  const [, count, unit = ''] = DURATION.exec(since) ?? [];
  return count ? new Date(Date.now() - Number(count) * (UNIT_MS[unit] ?? 0)) : new Date(since);
}
