import { existsSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { PROGRAM_KINDS, type ProgramKind, programOf } from '#core/agents/programs';
import { simulatedAgent } from '#core/agents/simulated';
import { installedVersion } from '#formats/agent-program';
import { note } from './output/terminal.js';

export const AGENT_CHOICES = [...PROGRAM_KINDS, 'builtin', 'simulated'] as const;
export type AgentChoice = (typeof AGENT_CHOICES)[number];

const SUBSCRIPTION =
  "  # auth: subscription # spend your plan's allowance instead; see docs/reference/own-agent.md";
const BUILTIN_SETTINGS = {
  anthropic: '  provider: anthropic # the key comes from ANTHROPIC_API_KEY\n  model: claude-sonnet-4-6',
  openai: '  provider: openai # the key comes from OPENAI_API_KEY\n  model: gpt-6.2-sol',
};

/** An agent that is installed: by preference, one that the repository has files for. */
export async function findAgent(root: string): Promise<AgentChoice> {
  const hasSigns = (kind: ProgramKind): number =>
    Number(programOf(kind).signs.some((name) => existsSync(path.join(root, name))));
  for (const kind of PROGRAM_KINDS.toSorted((a, b) => hasSigns(b) - hasSigns(a)))
    if (await installedVersion(kind)) return kind;
  return 'builtin';
}

/** The lines under `agent:` in a new pawl.yaml. */
export async function agentSettings(kind: AgentChoice, root: string): Promise<string> {
  if (kind === 'simulated') return stringify(simulatedAgent()).trimEnd().replace(/^/gm, '  ');
  if (kind === 'builtin') {
    const provider = process.env.OPENAI_API_KEY && !process.env.ANTHROPIC_API_KEY ? 'openai' : 'anthropic';
    return `  kind: builtin\n${BUILTIN_SETTINGS[provider]}`;
  }
  const { programModel } = await import('#agent/outside/program-model');
  const { SERVICES } = await import('#agent/builtin/providers/connect');
  const program = programOf(kind);
  const model = await programModel(program, root, process.env);
  if (!model) note(`${program.command} did not say which model it uses. Check agent.model in pawl.yaml.`);
  const name = stringify(model ?? program.defaults.model, { lineWidth: 0 }).trim();
  const settings = `  kind: ${kind}\n  model: ${name} # the key comes from ${SERVICES[program.defaults.provider].keyVariable}`;
  return program.subscription ? `${settings}\n${SUBSCRIPTION}` : settings;
}

export function commandSettings(run: string): string {
  return `  kind: command\n  run: ${JSON.stringify(run)}\n  # It sees nothing of this machine but what is listed here.\n  env: []\n  mounts: []\n  network: []`;
}
