import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ModelRequest } from '#simulator/model';
import { requires } from './requires.js';

export const MODULES = fileURLToPath(new URL('../outside-agents/node_modules', import.meta.url));
/** The pinned programs come first. */
export const PATH = `${MODULES}/.bin:${process.env.PATH}`;

export function requiresPrograms(context: Parameters<typeof requires>[0]) {
  requires(context, existsSync(`${MODULES}/.bin/codex`), '`npm ci` in test/outside-agents');
}

export const sent = ({ body }: ModelRequest) => JSON.stringify(body);

export const PROGRAMS = [
  {
    kind: 'claude-code',
    model: 'claude-sonnet-4-6',
    version: '2.1.358',
    basePath: '',
    keyVariable: 'ANTHROPIC_API_KEY',
    instructions: 'CLAUDE.md',
    skills: '.claude/skills',
    shellTool: 'Bash',
    shell: (command: string) => ({ name: 'Bash', input: { command } }),
    openSkill: (skill: string) => ({ name: 'Skill', input: { skill } }),
  },
  {
    kind: 'codex',
    model: 'gpt-5.2',
    version: '0.177.4',
    basePath: '/v1',
    keyVariable: 'OPENAI_API_KEY',
    instructions: 'AGENTS.md',
    skills: '.agents/skills',
    shellTool: 'command_execution',
    shell: (cmd: string) => ({ name: 'exec_command', input: { cmd } }),
    openSkill: (skill: string) => ({
      name: 'exec_command',
      input: { cmd: `cat .agents/skills/${skill}/SKILL.md` },
    }),
  },
] as const;
