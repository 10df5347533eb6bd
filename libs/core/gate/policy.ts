import { z } from 'zod';

export const gatePolicySchema = z.strictObject({
  alpha: z.number().gt(0).max(0.5).default(0.05),
  minEffect: z.number().gt(0).lt(1).default(0.1),
  maxTrials: z.int().min(2).max(100_000).default(1200),
});
export type GatePolicy = z.infer<typeof gatePolicySchema>;
