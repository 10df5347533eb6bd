import { z } from 'zod';

const perMillion = z.number().min(0);

/** Dollars per million tokens, by model name. */
export const pricesSchema = z.record(
  z.string(),
  z.strictObject({
    input: perMillion,
    output: perMillion,
    cacheRead: perMillion.optional(),
    cacheWrite: perMillion.optional(),
  }),
);
export type Prices = z.infer<typeof pricesSchema>;
