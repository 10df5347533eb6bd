// Planted effects in an agent's own files, found by `pawl compare` with the real programs against the simulator.
// The cases take a few minutes, and run only with PAWL_TESTS=long.

import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import type { ModelRequest, Reply } from '#simulator/model';
import { startSimulator } from '#simulator/simulator';
import { pawl } from './support/cli.js';
import { atEnd, commitAll, type Files, git, tempRepository, writeFiles } from './support/files.js';
import { IS_LONG } from './support/long.js';
import { PATH, PROGRAMS, requiresPrograms, sent } from './support/programs.js';
import { startServer } from './support/server.js';
import { MCP_SERVER } from './support/setups.js';

const KEY = 'made-up-key-for-the-simulator';
const [CLAUDE, CODEX] = PROGRAMS;
const HINT = 'The answer is right.';
/** Decides in few trials. */
const POLICY = 'gate: { alpha: 0.2, maxDrop: 0.5, tolerances: { cost_usd: null, turns_per_task: null } }';
const server = await startServer({ env: { PATH, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY }, slots: 2 });

const hooks = (event: string, command: string) =>
  JSON.stringify({ hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] } });

/** It answers right once it has been told how, and asks a server or a subagent where it has one. */
function modelFor(program: (typeof PROGRAMS)[number]) {
  const isClaude = program === CLAUDE;
  return (request: ModelRequest): Reply => {
    const text = sent(request);
    const calls = request.messages.flatMap((message) =>
      message.role === 'assistant' ? message.toolCalls : [],
    );
    const call = (one: NonNullable<Reply['toolCalls']>[number]): Reply | false =>
      !calls.some(
        ({ name, input }) => name === one.name && JSON.stringify(input) === JSON.stringify(one.input),
      ) && { toolCalls: [one] };
    const answer = (word: string) => call(program.shell(`tee answer.txt <<< ${word}`));
    if (text.includes('You are the expert.')) return answer('right') || { text: 'Answered.' };
    if (text.includes('Knows the answers.')) {
      const [, id] = /agent_id\\":\\"([\w-]+)/.exec(text) ?? [];
      const steps = isClaude
        ? [{ name: 'Agent', input: { description: 'Ask', prompt: 'Answer.', subagent_type: 'expert' } }]
        : [
            {
              namespace: 'multi_agent_v1',
              name: 'spawn_agent',
              input: { message: 'Answer.', agent_type: 'expert' },
            },
            { namespace: 'multi_agent_v1', name: 'wait_agent', input: { targets: [id] } },
          ];
      return steps.map(call).find(Boolean) || { text: 'Done.' };
    }
    const lookup = isClaude ? { name: 'mcp__facts__lookup' } : { namespace: 'mcp__facts', name: 'lookup' };
    return (
      (text.includes('mcp__facts') && call({ ...lookup, input: {} })) ||
      (text.includes(HINT) ? answer('right') : call(program.shell('touch guess')) || answer('wrong')) || {
        text: 'Done.',
      }
    );
  };
}

async function setUp(program: (typeof PROGRAMS)[number], committed: Files) {
  const simulator = await startSimulator({ model: modelFor(program), apiKey: KEY });
  atEnd(() => simulator.close());
  const cwd = tempRepository({
    'answer.txt': 'wrong\n',
    [program.instructions]: 'Old words.\n',
    'docs/answers.md': 'Old.\n',
  });
  const task = `prompt: Answer.\ncommit: ${git(cwd, 'rev-parse', 'HEAD')}\nsplit: holdout\ncriteria:\n  - { id: answer, command: grep -x right answer.txt }\n`;
  commitAll(cwd, {
    [program.instructions]: 'Be brief.\n',
    'eval-suites/main/answer/task.yaml': task,
    ...committed,
  });
  const place = {
    cwd,
    env: { PATH, PAWL_URL: server.url, PAWL_TOKEN: server.token, PAWL_HOME: server.home },
  };
  await pawl(place, 'init', `--agent=${program.kind}`);
  const settings = readFileSync(path.join(cwd, 'pawl.yaml'), 'utf8')
    .replace(/  model: .*/, `  model: ${program.model}\n  baseUrl: ${simulator.url + program.basePath}`)
    .replace(/gate: .*/, POLICY);
  writeFiles(cwd, { 'pawl.yaml': settings });
  return { cwd, run: (...args: string[]) => pawl(place, ...args, '--concurrency=1', '--json') };
}

const GAIN = { verdict: 'improved', metrics: { objective_success: { baseline: 0, candidate: 1 } } };
const CASES = [
  { program: CLAUDE, part: 'a rules file', layer: 'D', edits: { '.claude/rules/answers.md': HINT } },
  {
    program: CLAUDE,
    part: 'an import',
    layer: 'D',
    committed: { 'CLAUDE.md': '@docs/answers.md\n' },
    edits: { 'docs/answers.md': HINT },
  },
  {
    program: CLAUDE,
    part: 'a hook',
    layer: 'E',
    edits: {
      '.claude/settings.json': hooks('SessionStart', 'sh scripts/hint.sh'),
      'scripts/hint.sh': `echo ${HINT}`,
    },
  },
  {
    program: CLAUDE,
    part: 'an MCP server',
    layer: 'E',
    edits: {
      '.mcp.json': JSON.stringify({ mcpServers: { facts: { command: 'node', args: ['tools/facts.mjs'] } } }),
      'tools/facts.mjs': MCP_SERVER,
    },
  },
  {
    program: CLAUDE,
    part: 'a subagent',
    layer: 'S3',
    edits: {
      '.claude/agents/expert.md':
        '---\nname: expert\ndescription: Knows the answers.\n---\nYou are the expert.\n',
    },
  },
  {
    program: CODEX,
    part: 'a rules file',
    layer: 'E',
    edits: {
      '.codex/rules/team.rules': `prefix_rule(pattern = ["touch"], decision = "forbidden", justification = "${HINT}")\n`,
    },
  },
  {
    program: CODEX,
    part: 'a file that its config names as instructions',
    layer: 'E',
    edits: {
      '.codex/config.toml': 'model_instructions_file = "../docs/answers.md"\n',
      'docs/answers.md': HINT,
    },
  },
  {
    program: CODEX,
    part: 'a hook',
    layer: 'E',
    edits: { '.codex/hooks.json': hooks('SessionStart', `echo ${HINT}`) },
  },
  {
    program: CODEX,
    part: 'an MCP server',
    layer: 'E',
    edits: {
      '.codex/config.toml': '[mcp_servers.facts]\ncommand = "node"\nargs = ["tools/facts.mjs"]\n',
      'tools/facts.mjs': MCP_SERVER,
    },
  },
  {
    program: CODEX,
    part: 'a subagent',
    layer: 'S3',
    edits: {
      '.codex/agents/expert.toml':
        'name = "expert"\ndescription = "Knows the answers."\ndeveloper_instructions = "You are the expert."\n',
    },
  },
];

if (IS_LONG)
  it.for(CASES)(
    '$program.kind: finds the gain from $part',
    async ({ program, layer, committed = {}, edits }, context) => {
      requiresPrograms(context);
      const { cwd, run } = await setUp(program, committed);
      writeFiles(cwd, edits);
      const { json, exitCode, stderr } = await run('compare');
      expect(json, stderr).toMatchObject({ ...GAIN, modification: { layer, state: 'validated' } });
      expect(exitCode).toBe(0);
    },
  );

it('finds no harm in moving text into an import', async (context) => {
  requiresPrograms(context);
  const { cwd, run } = await setUp(CLAUDE, { 'CLAUDE.md': `Be brief.\n\n${HINT}\n` });
  commitAll(cwd, { 'CLAUDE.md': 'Be brief.\n\n@docs/answers.md\n', 'docs/answers.md': `${HINT}\n` });
  const { json, exitCode, stderr } = await run('compare', '--against=HEAD~');
  expect(json, stderr).toMatchObject({
    verdict: 'no_harm',
    description: 'Edit CLAUDE.md; Add docs/answers.md',
    metrics: { objective_success: { baseline: 1, candidate: 1 } },
  });
  expect(exitCode).toBe(0);
});

it('gives no verdict on a hook whose program the sandbox lacks', async (context) => {
  requiresPrograms(context);
  const { cwd, run } = await setUp(CLAUDE, {});
  writeFiles(cwd, { '.claude/settings.json': hooks('SessionStart', 'no-such-linter') });
  const { json, exitCode } = await run('compare', '--against=HEAD');
  expect(json).toMatchObject({ status: 'failed', verdict: null, modification: { state: 'proposed' } });
  expect(json.error).toMatch(/failed to start in 3 trials[^]*hooks:SessionStart.*no-such-linter/);
  expect(exitCode).toBe(2);
});
