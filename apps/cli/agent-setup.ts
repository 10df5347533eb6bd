import { existsSync } from 'node:fs';
import path from 'node:path';
import { PROGRAMS } from '#core/agent-config';
import { installedVersion } from '#formats/agent-program';

export const AGENT_CHOICES = ['claude-code', 'codex', 'builtin'] as const;
export type AgentChoice = (typeof AGENT_CHOICES)[number];

const SIGNS = { 'claude-code': ['CLAUDE.md', '.claude'], codex: ['AGENTS.md', '.agents', '.codex'] };

const SUBSCRIPTION = "  # auth: subscription # spend your plan's allowance instead; see docs/own-agent.md";
/** Each model here has a list price, so that the budgets in dollars bind from the first trial. */
const SETTINGS = {
  'claude-code': `  model: claude-sonnet-4-6 # the key comes from ANTHROPIC_API_KEY\n${SUBSCRIPTION}`,
  codex: `  model: gpt-5.2 # the key comes from OPENAI_API_KEY\n${SUBSCRIPTION}`,
  anthropic: '  provider: anthropic # the key comes from ANTHROPIC_API_KEY\n  model: claude-sonnet-4-6',
  openai: '  provider: openai # the key comes from OPENAI_API_KEY\n  model: gpt-5.2',
};

/** An agent that is installed: by preference, one that the repository has files for. */
export async function findAgent(root: string): Promise<AgentChoice> {
  const hasSigns = (kind: keyof typeof SIGNS): number =>
    Number(SIGNS[kind].some((name) => existsSync(path.join(root, name))));
  for (const kind of (['claude-code', 'codex'] as const).toSorted((a, b) => hasSigns(b) - hasSigns(a)))
    if (await installedVersion(PROGRAMS[kind])) return kind;
  return 'builtin';
}

/** The lines under `agent:` in a new pawl.yaml. */
export function agentSettings(kind: AgentChoice): string {
  const provider = process.env.OPENAI_API_KEY && !process.env.ANTHROPIC_API_KEY ? 'openai' : 'anthropic';
  return `  kind: ${kind}\n${SETTINGS[kind === 'builtin' ? provider : kind]}`;
}

export function commandSettings(run: string): string {
  return `  kind: command\n  run: ${JSON.stringify(run)}\n  # It sees nothing of this machine but what is listed here.\n  env: []\n  mounts: []\n  network: []`;
}
