import { BUILTIN_SUBAGENTS, BUILTIN_TOOLS, isAmong } from './builtins.js';
import { namesTool, type Permission } from './controls.js';
import { primitivesOf } from './custom-tools.js';
import { type Artifact, ofKind, slotOf } from './payload.js';

/** The permission that takes this built-in tool away, if one does. */
export function withdrawalOf(artifacts: readonly Artifact[], tool: string): Permission | undefined {
  return ofKind(artifacts, 'permission').find(({ deny }) => namesTool(deny.tools ?? [], tool));
}

function toolsNeededBy(artifact: Artifact): string[] {
  switch (artifact.kind) {
    case 'composite_tool':
    case 'script_tool':
      return primitivesOf(artifact);
    case 'tool_description':
      return [artifact.tool];
    case 'skill':
      return ['skill'];
    case 'subagent_prompt':
    case 'subagent_toolset':
    case 'subagent_definition':
      return ['delegate'];
    default:
      return [];
  }
}

/** Why a higher layer leaves this artifact without effect, if it does. */
export function overruling(artifacts: readonly Artifact[], artifact: Artifact): string | undefined {
  for (const tool of toolsNeededBy(artifact)) {
    const permission = withdrawalOf(artifacts, tool);
    if (permission) return `needs ${tool}, which ${slotOf(permission)} denies`;
  }
  if (artifact.kind !== 'subagent_toolset') return undefined;
  const definition = ofKind(artifacts, 'subagent_definition').find(({ name }) => name === artifact.subagent);
  const beyond = definition && artifact.tools.find((tool) => !definition.tools.includes(tool));
  return beyond && `adds ${beyond}, but may only narrow the tools of ${slotOf(definition)}`;
}

/** Each tool or subagent that an artifact names and the harness lacks. */
export function danglingReferences(artifacts: readonly Artifact[]): string[] {
  const tools = ofKind(artifacts, 'composite_tool', 'script_tool').map(({ name }) => name);
  const subagents = [
    ...BUILTIN_SUBAGENTS,
    ...ofKind(artifacts, 'subagent_definition').map(({ name }) => name),
  ];
  return [
    ...ofKind(artifacts, 'subagent_prompt', 'subagent_toolset')
      .filter(({ subagent }) => !subagents.includes(subagent))
      .map(
        (artifact) =>
          `${slotOf(artifact)} names no subagent of this harness; use ${subagents.join(', ')}, or add a subagent_definition first.`,
      ),
    ...ofKind(artifacts, 'subagent_toolset', 'subagent_definition').flatMap((artifact) =>
      artifact.tools
        .filter((tool) => !isAmong(BUILTIN_TOOLS, tool) && !tools.includes(tool))
        .map(
          (tool) =>
            `${slotOf(artifact)} lists the unknown tool ${tool}; add that tool, or take it off the list.`,
        ),
    ),
  ];
}
