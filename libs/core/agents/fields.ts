import { z } from 'zod';
import { textSchema } from '../text.js';

export const providerSchema = z.enum(['anthropic', 'openai', 'openai-compatible']);
export type Provider = z.infer<typeof providerSchema>;

/** The base URL that a provider's SDK takes for a server at this origin. */
export function baseUrlAt(origin: string, provider: Provider): string {
  return provider === 'anthropic' ? origin : `${origin}/v1`;
}

/** How hard a model reasons. */
export const EFFORTS = ['low', 'medium', 'high'] as const;

export const modelFields = {
  model: textSchema(200),
  baseUrl: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as http://127.0.0.1:8080' })
    .refine(
      (url) => !/^[^/]*\/\/[^/]*@/.test(url),
      'holds a credential; set the key in the environment instead',
    )
    .optional(),
  /** The model is a simulator, whose results are marked and count for nothing else. With no `baseUrl`, it is Pawl's own. */
  simulated: z.boolean().optional(),
};

export const variableNameSchema = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name; to give a value, write env as a map: { NAME: value }");

/** What any outside agent may be given of the worker's machine. */
export const accessFields = {
  /** Stored as written. `null` takes the value from the worker's environment, so secrets stay out of the store. */
  env: z.record(variableNameSchema, z.union([z.literal(''), textSchema(20_000)]).nullable()).default({}),
  /** Absolute paths on the worker, seen at the same place in the sandbox. */
  mounts: z
    .array(z.strictObject({ path: textSchema(4096).startsWith('/'), writable: z.boolean().default(false) }))
    .max(50)
    .default([]),
  network: z
    .array(
      z
        .string()
        .regex(
          /^(\*\.)?[a-z\d]([a-z\d.-]*[a-z\d])?(:\d{1,5})?$/i,
          'must be a host such as api.example.com, *.example.com or 127.0.0.1:8080, with no scheme or path',
        ),
    )
    .max(50)
    .default([]),
};

/** The settings that every agent program has in pawl.yaml, beside its `kind` and `provider`. */
export const programFields = {
  ...modelFields,
  ...accessFields,
  auth: z.enum(['api_key', 'subscription']).default('api_key'),
  /** A name on the worker's PATH, or an absolute path. */
  program: textSchema(4096).optional(),
  /** What `--version` prints. A worker that has another version refuses to run. */
  version: textSchema(200).optional(),
};

/** A credential that is safe to send in a header. */
export const tokenSchema = z
  .string()
  .trim()
  .regex(/^[!-~]+$/);
