import { z } from 'zod';
import { counterSchema } from './validation.js';

export const pageQuerySchema = z.strictObject({
  limit: counterSchema(1).max(1000).default(50),
  cursor: counterSchema(0).optional().describe('The `next` of the page before'),
});
export type PageQuery = z.infer<typeof pageQuerySchema>;

export function pageOf<Item extends z.ZodType>(
  item: Item,
): z.ZodObject<{ items: z.ZodArray<Item>; next: z.ZodNullable<z.ZodInt> }> {
  return z.object({ items: z.array(item), next: z.int().nullable() });
}
