import { z } from 'zod';
import { digestOf } from '../digest.js';
import type { Layer } from '../layers.js';
import { textSchema } from '../text.js';

const cachedProcedureSchema = z.strictObject({
  kind: z.literal('cached_procedure'),
  title: textSchema(200),
  body: textSchema(8000),
});

const removalSchema = z.strictObject({ kind: z.literal('removal'), modification: z.uuid() });

export const payloadSchema = z
  .discriminatedUnion('kind', [cachedProcedureSchema, removalSchema])
  .meta({ id: 'Payload' });
export type Payload = z.infer<typeof payloadSchema>;

/** A payload that a harness can hold. A removal only takes one of these out. */
export type Artifact = Exclude<Payload, { kind: 'removal' }>;

export function layerOf(_artifact: Artifact): Layer {
  return 'A';
}

/** Equal for payloads that differ only in spacing or title, so that rewording buys no second verdict. */
export function fingerprintOf(payload: Payload): string {
  if (payload.kind === 'removal') return digestOf(payload);
  return digestOf({ kind: payload.kind, body: payload.body.normalize().trim().split(/\s+/) });
}
