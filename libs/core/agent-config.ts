import { z } from 'zod';
import { textSchema } from './text.js';

export const providerSchema = z.enum(['anthropic', 'openai', 'openai-compatible']);
export type Provider = z.infer<typeof providerSchema>;

export const builtinAgentSchema = z.strictObject({
  kind: z.literal('builtin'),
  provider: providerSchema,
  model: textSchema(200),
  baseUrl: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as http://127.0.0.1:8080' })
    .refine(
      (url) => !/^[^/]*\/\/[^/]*@/.test(url),
      'holds a credential; set the key in the environment instead',
    )
    .optional(),
  /** Declares that `baseUrl` is the simulator, whose results are marked and count for nothing else. */
  simulated: z.boolean().optional(),
});
export type BuiltinAgentConfig = z.infer<typeof builtinAgentSchema>;

const variableNameSchema = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name; to give a value, write env as a map: { NAME: value }");

export const commandAgentSchema = z.strictObject({
  kind: z.literal('command'),
  run: textSchema(20_000),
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
  /** Changes with the read-only mounts' content, so that editing the agent makes evidence stale. */
  version: textSchema(200).optional(),
});
export type CommandAgentConfig = z.infer<typeof commandAgentSchema>;

export const agentConfigSchema = z
  .discriminatedUnion('kind', [builtinAgentSchema, commandAgentSchema])
  .meta({ id: 'Agent' });
export type AgentConfig = z.infer<typeof agentConfigSchema>;

export function isSimulated(agent: AgentConfig): boolean {
  return agent.kind === 'builtin' && agent.simulated === true;
}

/** For the record and for readers: a value written under `env` may be a secret after all. */
export function withoutValues(agent: AgentConfig): AgentConfig {
  if (!('env' in agent)) return agent;
  const env = Object.entries(agent.env).map(
    ([name, value]) => [name, value === null ? null : '(set)'] as const,
  );
  return { ...agent, env: Object.fromEntries(env) };
}
