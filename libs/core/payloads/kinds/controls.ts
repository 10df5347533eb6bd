import { z } from 'zod';
import { EFFORTS } from '../../agents/fields.js';
import { MAX_TURNS } from '../../sessions/limits.js';
import { textSchema } from '../../text.js';
import { BUILTIN_TOOLS } from '../builtins.js';
import { documentSchema, globSchema, nameSchema, oneOf, setOf } from '../fields.js';
import { defineKind } from '../kind.js';

function setting<Key extends string, Value extends z.ZodType>(
  key: Key,
  value: Value,
): z.ZodObject<{ kind: z.ZodLiteral<'setting'>; key: z.ZodLiteral<Key>; value: Value }, z.core.$strict> {
  return z.strictObject({ kind: z.literal('setting'), key: z.literal(key), value });
}

function between(min: number, max: number): z.ZodInt {
  const message = `must be a whole number from ${min} to ${max}`;
  return z.int(message).min(min, message).max(max, message);
}

const settings = [
  setting('maxTurns', between(1, MAX_TURNS)),
  setting('maxWallSeconds', between(1, 86_400)),
  setting('maxOutputTokens', between(256, 128_000)),
  setting('reasoningEffort', oneOf(EFFORTS)),
  setting('commandTimeoutSeconds', between(1, 3600)),
  setting('toolOutputChars', between(500, 100_000)),
  setting('compactAtTokens', between(2000, 2_000_000)),
] as const;

export const settingSchema = z.discriminatedUnion('key', settings, {
  error: `must be one of ${settings.map(({ shape }) => shape.key.value).join(', ')}`,
});
export type Setting = z.infer<typeof settingSchema>;
export type Settings = { [One in Setting as One['key']]?: One['value'] };

// Only built-in tools can be named: other tools run through these, and a change in a lower layer could rename them.
const toolsSchema = setOf(oneOf(BUILTIN_TOOLS), BUILTIN_TOOLS.length);

export const hookSchema = z
  .strictObject({
    kind: z.literal('hook'),
    name: nameSchema,
    event: oneOf(['before_tool', 'after_tool', 'before_stop']),
    tools: toolsSchema.optional(),
    command: documentSchema(8000),
    timeoutSeconds: between(1, 600).optional(),
  })
  .refine(({ event, tools }) => event !== 'before_stop' || tools === undefined, {
    path: ['tools'],
    error: 'does not apply to before_stop; remove it',
  });
export type Hook = z.infer<typeof hookSchema>;

export const permissionSchema = z.strictObject({
  kind: z.literal('permission'),
  name: nameSchema,
  deny: z
    .strictObject({
      tools: toolsSchema.optional(),
      commands: setOf(textSchema(200), 50).optional(),
      writes: setOf(globSchema, 50).optional(),
    })
    .refine((deny) => Object.keys(deny).length > 0, 'denies nothing; list tools, commands or writes'),
  reason: documentSchema(500),
});
export type Permission = z.infer<typeof permissionSchema>;

/** `shell` runs the same commands as `bash`, so a rule for `bash` would be idle if it left `shell` out. */
export function namesTool(listed: readonly string[], tool: string): boolean {
  return listed.includes(tool) || (tool === 'shell' && listed.includes('bash'));
}

export const settingKind = defineKind({
  name: 'setting',
  schema: settingSchema,
  layer: 'E',
  slot: ({ kind, key }) => `${kind}:${key}`,
  delivery: { by: 'builtin', standingText: () => [] },
  acts: 'always',
});

/** Nothing calls a hook or a permission by its name, so the name is only a title. */
const withoutName = (payload: object): object => ({ ...payload, name: undefined });

export const hookKind = defineKind({
  name: 'hook',
  schema: hookSchema,
  layer: 'E',
  slot: ({ kind, name }) => `${kind}:${name}`,
  delivery: { by: 'builtin', standingText: () => [] },
  acts: 'on_event',
  wording: withoutName,
});

export const permissionKind = defineKind({
  name: 'permission',
  schema: permissionSchema,
  layer: 'E',
  slot: ({ kind, name }) => `${kind}:${name}`,
  delivery: { by: 'builtin', standingText: ({ reason, deny }) => [reason, ...Object.values(deny).flat()] },
  acts: 'always',
  wording: withoutName,
});
