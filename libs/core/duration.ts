import { z } from 'zod';

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { m: 60_000, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const DURATION = /^(\d{1,4})([mhdw])$/;
const dateSchema = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);

/** Where a window starts: a time ago, such as `7d`, or a date. */
export const sinceSchema = z
  .string()
  .refine(
    (since) => DURATION.test(since) || dateSchema.safeParse(since).success,
    'must be a time ago such as 90m, 12h, 7d or 4w, or a date such as 2026-03-01',
  );

export function startOf(since: string, now: Date): Date {
  const [, count, unit = ''] = DURATION.exec(since) ?? [];
  return count ? new Date(now.getTime() - Number(count) * (UNIT_MS[unit] ?? 0)) : new Date(since);
}
