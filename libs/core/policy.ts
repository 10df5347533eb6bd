import { z } from 'zod';
import { gatePolicySchema } from './gate/policy.js';
import { limitsSchema } from './limits.js';
import { pricesSchema } from './prices.js';

export const policySchema = z
  .strictObject({
    gate: gatePolicySchema.prefault({}),
    limits: limitsSchema.prefault({}),
    prices: pricesSchema.default({}),
    /** A hosted model drifts, so a baseline trial is shared only this long. 0 shares none. */
    baselineMaxAgeHours: z.number().min(0).max(720).default(24),
    /** How often a trial is tried when infrastructure fails it, before it counts as lost. */
    maxAttempts: z.int().min(1).max(20).default(5),
  })
  .meta({ id: 'Policy' });
export type Policy = z.infer<typeof policySchema>;
