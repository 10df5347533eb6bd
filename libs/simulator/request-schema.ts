import { z } from 'zod';

/** Parameters that the service knows and that change nothing here. */
export function ignored(...names: string[]): Record<never, never> {
  return Object.fromEntries(names.map((name) => [name, z.unknown().optional()]));
}

/** Content may be a plain string, which stands for one text part. */
export function partsOf<Part extends z.ZodType>(part: Part, textType = 'text'): z.ZodType<z.output<Part>[]> {
  return z.preprocess(
    (content) => (typeof content === 'string' ? [{ type: textType, text: content }] : content),
    z.array(part),
  );
}

export interface Violation {
  kind: 'missing' | 'unknown' | 'invalid';
  path: PropertyKey[];
  message: string;
}

export function parseRequest<Schema extends z.ZodType>(
  schema: Schema,
  body: unknown,
  refuse: (violation: Violation) => Error,
): z.output<Schema> {
  const result = schema.safeParse(body, { reportInput: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (!issue) throw result.error;
  const { path, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    throw refuse({ kind: 'unknown', path: [...path, ...issue.keys.slice(0, 1)], message });
  }
  throw refuse({ kind: issue.input === undefined ? 'missing' : 'invalid', path, message });
}
