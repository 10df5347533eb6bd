import { z } from 'zod';

/** Less is better for all but `objective_success`. */
export const metricSchema = z.enum([
  'objective_success',
  'cost_usd',
  'tokens_per_task',
  'turns_per_task',
  'repeated_errors',
  'retracements',
  'avoidable_prompts',
  'missing_tool_failures',
  'harness_activation_failures',
  'harness_adherence_misses',
]);
export type Metric = z.infer<typeof metricSchema>;

/** One trial's figures. A metric that is absent is unknown, which is not zero. */
export type Measures = { objective_success: 0 | 1 } & Partial<Record<Metric, number>>;
