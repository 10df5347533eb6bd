import { z } from 'zod';
import { textSchema } from '../text.js';

/** Text of several lines. It gives the same digest whichever editor saved it. */
export function documentSchema(maxLength: number): z.ZodString {
  return textSchema(maxLength).overwrite((text) => text.replace(/^\uFEFF+/, '').replace(/\r\n?/g, '\n'));
}

/** One line, since it becomes a heading, and a line break would let it open a section of its own. */
export const titleSchema = textSchema(200)
  .trim()
  .regex(/^[^\n\r]*$/, 'must be one line; move the rest to the body');

export const nameSchema = z
  .string()
  .regex(
    /^[a-z][a-z\d_-]{0,63}$/,
    'must be a name such as run_tests: up to 64 lowercase letters, digits, "_" and "-", starting with a letter',
  );

export function oneOf<const T extends readonly [string, ...string[]]>(
  values: T,
): z.ZodEnum<{ [Value in T[number]]: Value }> {
  return z.enum(values, { error: `must be one of ${values.join(', ')}` });
}

export function setOf<T extends z.ZodType>(item: T, maxItems: number): z.ZodArray<T> {
  return z
    .array(item)
    .min(1, 'is empty; list at least one entry')
    .max(maxItems, `has more than ${maxItems} entries; remove some`)
    .refine((items) => new Set(items).size === items.length, 'repeats an entry; list each once');
}

export const globSchema = textSchema(500)
  .overwrite((glob) => glob.replace(/^(\.\/)+/, '').replace(/\/$/, ''))
  .refine(
    (glob) => glob.split('/').every((part) => !['', '.', '..'].includes(part)),
    'must be a path or glob inside the repository, such as dist/**, or ** for all of it',
  )
  .refine(
    (glob) => !/^!|[[\]{}\\]/.test(glob),
    'may use only the wildcards *, ** and ?; list alternatives one by one',
  );
