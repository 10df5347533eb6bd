import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import { ConflictError } from '#core/errors';
import { PACKAGE_ROOT } from '#core/package-root';
import { findYaml } from '#formats/yaml-file';
import { act, type Result } from '../command.js';

const SUITE = 'eval-suites/main';
const CHANGE = 'change.yaml';

const BUILTIN_AGENTS = {
  anthropic: '  provider: anthropic # the key comes from ANTHROPIC_API_KEY\n  model: claude-sonnet-4-6',
  openai: '  provider: openai # the key comes from OPENAI_API_KEY\n  model: gpt-5',
};

const EXAMPLE_TASK: Record<string, string> = {
  'task.yaml': `prompt: Make slugify() keep digits.
split: holdout
criteria:
  - { id: tests, command: node --test slugify.check.mjs }
`,
  'workspace/slugify.mjs':
    "export const slugify = (text) => text.toLowerCase().match(/[a-z]+/g).join('-');\n",
  'solution/slugify.mjs':
    "export const slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join('-');\n",
  'hidden/slugify.check.mjs': `import assert from 'node:assert/strict';
import { slugify } from './slugify.mjs';

assert.equal(slugify('Top 10 Tips'), 'top-10-tips');
`,
};

const EXAMPLE_CHANGE = `description: Look for conventions before editing
payload:
  kind: cached_procedure
  title: Conventions first
  body: Read CONVENTIONS.md before any edit.
`;

interface InitOptions {
  run?: string;
  starter?: boolean;
}

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description('set up this repository: pawl.yaml, an example task and an example change')
    .option('--run <command>', 'use your own agent, started by this shell command')
    .option('--starter', 'begin with the 45 tasks of the starter suite');
  act(command, init);
}

function projectFile(name: string, run: string | undefined): string {
  const provider = process.env.OPENAI_API_KEY && !process.env.ANTHROPIC_API_KEY ? 'openai' : 'anthropic';
  const agent = run
    ? `  kind: command\n  run: ${JSON.stringify(run)}\n  # It sees nothing of this machine but what is listed here.\n  env: []\n  mounts: []\n  network: []`
    : `  kind: builtin\n${BUILTIN_AGENTS[provider]}`;
  return `${stringify({ name, suite: SUITE })}agent:\n${agent}\npolicy:\n  gate: { alpha: 0.05, minEffect: 0.10, maxTrials: 1200 }\n`;
}

async function init({ run, starter }: InitOptions): Promise<Result> {
  const existing = findYaml('.', 'pawl');
  if (existing) throw new ConflictError(`${existing} exists already. Edit it, or remove it to start again.`);
  const name =
    path
      .basename(process.cwd())
      .normalize()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join('-')
      .slice(0, 100) ?? 'my-project';
  const created: string[] = [];
  const write = async (file: string, content: string): Promise<void> => {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content, { flag: 'wx' });
  };
  if (!existsSync(SUITE)) {
    if (starter)
      await cp(fileURLToPath(new URL('eval-suites/starter', PACKAGE_ROOT)), SUITE, { recursive: true });
    else
      for (const [file, content] of Object.entries(EXAMPLE_TASK))
        await write(path.join(SUITE, 'keep-digits', file), content);
    created.push(`${SUITE}/`);
  }
  for (const [file, content] of [
    [CHANGE, EXAMPLE_CHANGE],
    ['pawl.yaml', projectFile(name, run)],
  ] as const) {
    if (existsSync(file)) continue;
    await write(file, content);
    created.push(file);
  }
  return {
    json: { name, created },
    lines: [
      `Created ${created.join(', ')}.`,
      '',
      'Next:',
      '  pawl doctor               check this machine, and the agent in pawl.yaml',
      `  pawl eval check           prove the tasks in ${SUITE}; add your own there`,
      `  pawl compare ${CHANGE}  find out whether that change helps`,
    ],
  };
}
