import { z } from 'zod';
import { compareText, digestOf } from '../digest.js';
import type { Layer } from '../layers.js';
import { agentSourceSchema } from './agent-source.js';
import { hookSchema, permissionSchema, settingSchema } from './controls.js';
import { compositeToolSchema, scriptToolSchema } from './custom-tools.js';
import { cachedProcedureSchema, noteSchema, systemPromptSchema } from './guidance.js';
import { parseSkill, skillSchema } from './skill.js';
import { subagentDefinitionSchema, subagentPromptSchema, subagentToolsetSchema } from './subagents.js';
import { toolDescriptionSchema } from './tool-description.js';

const LAYERS = {
  cached_procedure: 'A',
  skill: 'A',
  note: 'A',
  tool_description: 'B',
  subagent_prompt: 'S1',
  composite_tool: 'C',
  script_tool: 'C',
  subagent_toolset: 'S2',
  subagent_definition: 'S3',
  system_prompt: 'D',
  setting: 'E',
  hook: 'E',
  permission: 'E',
  agent_source: 'G',
} as const satisfies Record<string, Layer>;

export const PAYLOAD_KINDS = [...Object.keys(LAYERS), 'removal'];

const removalSchema = z.strictObject({
  kind: z.literal('removal'),
  modification: z.uuid("must be an active modification's id; `pawl harness show` lists them").toLowerCase(),
});

export const payloadSchema = z
  .discriminatedUnion(
    'kind',
    [
      cachedProcedureSchema,
      skillSchema,
      noteSchema,
      toolDescriptionSchema,
      subagentPromptSchema,
      compositeToolSchema,
      scriptToolSchema,
      subagentToolsetSchema,
      subagentDefinitionSchema,
      systemPromptSchema,
      settingSchema,
      hookSchema,
      permissionSchema,
      agentSourceSchema,
      removalSchema,
    ],
    {
      error: (issue) =>
        issue.code === 'invalid_union' ? `must be one of ${PAYLOAD_KINDS.join(', ')}` : undefined,
    },
  )
  .meta({ id: 'Payload' });
export type Payload = z.infer<typeof payloadSchema>;

/** A payload that a harness can hold. A removal only takes one of these out. */
export type Artifact = Exclude<Payload, { kind: 'removal' }>;
export type ArtifactOf<Kind extends Artifact['kind']> = Extract<Artifact, { kind: Kind }>;

export function ofKind<Kind extends Artifact['kind']>(
  artifacts: readonly Artifact[],
  ...kinds: Kind[]
): ArtifactOf<Kind>[] {
  return artifacts.filter((artifact): artifact is ArtifactOf<Kind> =>
    kinds.some((kind) => kind === artifact.kind),
  );
}

export function layerOf(artifact: Artifact): Layer {
  return LAYERS[artifact.kind];
}

/**
 * The place that an artifact fills, and its name in traces and diffs, such as `skill:release-notes`.
 * No slot is shared between layers, so no change can displace one that needed more scrutiny.
 */
export function slotOf(artifact: Artifact): string {
  switch (artifact.kind) {
    case 'cached_procedure':
    case 'note':
      return `${artifact.kind}:${words(artifact.title.toLowerCase()).join(' ')}`;
    case 'skill':
      return `skill:${parseSkill(artifact.content).name}`;
    case 'tool_description':
      return `tool_description:${artifact.tool}`;
    case 'composite_tool':
    case 'script_tool':
      return `tool:${artifact.name}`;
    case 'subagent_prompt':
    case 'subagent_toolset':
      return `${artifact.kind}:${artifact.subagent}`;
    case 'subagent_definition':
    case 'hook':
    case 'permission':
      return `${artifact.kind}:${artifact.name}`;
    case 'setting':
      return `setting:${artifact.key}`;
    case 'system_prompt':
    case 'agent_source':
      return artifact.kind;
  }
}

function words(text: string): string[] {
  return text.normalize().match(/\S+/g) ?? [];
}

/** Prose word by word, and the code between its backticks exactly. */
function wordsAndCode(markdown: string): string[] {
  return markdown.split(/(```[^]*?```|`[^`\n]*`)/).flatMap((part, index) => (index % 2 ? part : words(part)));
}

const PROSE_FIELDS = new Set(['body', 'description', 'prompt', 'reason']);
const UNORDERED_FIELDS = new Set(['tools', 'commands', 'writes']);

function essenceOf(value: unknown, field = ''): unknown {
  if (typeof value === 'string') return PROSE_FIELDS.has(field) ? wordsAndCode(value) : value;
  if (Array.isArray(value)) return UNORDERED_FIELDS.has(field) ? value.toSorted(compareText) : value;
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, essenceOf(inner, key)]));
}

/** Equal for payloads that differ only in spacing or title, so that rewording buys no second verdict. */
export function fingerprintOf(payload: Payload): string {
  if (payload.kind === 'skill')
    return digestOf(essenceOf({ kind: 'skill', ...parseSkill(payload.content), files: payload.files }));
  // An empty commit on top is the same agent.
  if (payload.kind === 'agent_source') return digestOf({ ...payload, commit: undefined });
  // The name of a hook or a permission is only its title: nothing calls it.
  const isTitled = payload.kind === 'hook' || payload.kind === 'permission';
  return digestOf(
    essenceOf({ ...payload, title: undefined, anchors: undefined, ...(isTitled && { name: undefined }) }),
  );
}
