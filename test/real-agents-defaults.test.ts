import { chmodSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { UsageLimitError } from '#core/errors';
import { priceOf } from '#core/money/price-list';
import { runTask } from '#runner/testing/run-task';
import type { Model } from '#simulator/model';
import { startSimulator } from '#simulator/simulator';
import { pawl } from './support/cli.js';
import { type Files, tempFolder, tempRepository } from './support/files.js';
import { MODULES, PATH, PROGRAMS, requiresPrograms } from './support/programs.js';
import { projectFiles } from './support/projects.js';
import { startServer } from './support/server.js';

const KEY = 'made-up-key-for-the-simulator';
const [CLAUDE] = PROGRAMS;
const server = await startServer({ env: { PATH, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_OAUTH_TOKEN: KEY } });

async function simulate(model: Model) {
  const simulator = await startSimulator({ model, apiKey: KEY });
  onTestFinished(() => simulator.close());
  return simulator.url;
}

async function initialised(
  kind: string,
  home: (root: string) => Files = () => ({}),
  files: Files = {},
  env = {},
) {
  const cwd = tempRepository({ 'README.md': 'Hello.\n', ...files });
  const HOME = tempFolder(home(cwd));
  const place = { cwd, env: { PATH, HOME, PAWL_URL: server.url, PAWL_TOKEN: server.token, ...env } };
  const { exitCode, stderr } = await pawl(place, 'init', '--agent', kind);
  expect([exitCode, stderr]).toEqual([0, '']);
  return { place, model: parse(readFileSync(path.join(cwd, 'pawl.yaml'), 'utf8')).agent.model as string };
}

/** The model that `pawl init` writes to pawl.yaml. */
const pinned = async (...args: Parameters<typeof initialised>) => (await initialised(...args)).model;

describe('init pins the model that the program would use', () => {
  it.for([
    ['claude-code', 'claude-opus-5-6'],
    ['codex', 'gpt-6.3-astra'],
  ] as const)(
    'the default of %s, whose price is known, and which doctor starts with no key',
    async ([kind, model], context) => {
      requiresPrograms(context);
      const { place, model: written } = await initialised(kind);
      expect(written).toBe(model);
      expect(priceOf({ model }, {}).isAssumed).toBe(false);
      expect((await pawl(place, 'doctor')).stdout).toMatch(/ok +Session .*wrote a file.*\nok +Grader/);
    },
  );

  it("by Claude Code's settings, with an alias resolved", async (context) => {
    requiresPrograms(context);
    const mark = path.join(tempFolder({}), 'hook-ran');
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${mark}` }] }] };
    const home = () => ({ '.claude/settings.json': JSON.stringify({ model: 'sonnet', hooks }) });
    expect(await pinned('claude-code', home)).toBe('claude-sonnet-5-6');
    expect(existsSync(mark), 'a hook ran').toBe(false);
    const project = { '.claude/settings.json': '{ "model": "claude-sonnet-4-6[1m]" }' };
    expect(await pinned('claude-code', home, project)).toMatch(/^claude-sonnet-4-6/);
    expect(await pinned('claude-code', home, project, { ANTHROPIC_MODEL: 'claude-opus-5' })).toBe(
      'claude-opus-5',
    );
  });

  it("by Codex's config, and a repository's only if that is trusted", async (context) => {
    requiresPrograms(context);
    const own = 'model = "gpt-6.2-sol"\n';
    const project = { '.codex/config.toml': 'model = "gpt-6-luna"\n' };
    const trusting = (root: string) => ({
      '.codex/config.toml': `${own}[projects."${root}"]\ntrust_level = "trusted"\n`,
    });
    expect(await pinned('codex', () => ({ '.codex/config.toml': own }), project)).toBe('gpt-6.2-sol');
    expect(await pinned('codex', trusting, project)).toBe('gpt-6-luna');
  });
});

/** The real program, behind a script that repeats its last line, with its own sums, where the trace keeps it. */
function reportingClaude() {
  const script = `#!/bin/bash
set -o pipefail
${MODULES}/.bin/claude "$@" | tee ~/rows || exit
grep -o '"total_cost_usd":[0-9.]*' ~/rows >&2 || true
`;
  const program = path.join(tempFolder({ claude: script }), 'claude');
  chmodSync(program, 0o755);
  return { program, mounts: [{ path: MODULES }] };
}

// With a subscription, Claude Code writes to the one-hour cache.
it.for([
  { calls: 100, auth: 'api_key', model: undefined },
  { calls: 5, auth: 'subscription', model: 'claude-sonnet-5-6' },
])(
  'Claude Code finishes $calls calls under default settings with $auth, at the cost that it reports',
  { timeout: 300_000 },
  async ({ calls, auth, model }, context) => {
    requiresPrograms(context);
    let made = 0;
    const baseUrl = await simulate(() => {
      if (++made >= calls) return { text: 'Done.' };
      const command = `seq ${made}000 ${made}600; echo right > answer.txt`;
      return { text: 'Let me think about that. '.repeat(80), toolCalls: [CLAUDE.shell(command)] };
    });
    const agent = {
      kind: CLAUDE.kind,
      model: model ?? (await pinned(CLAUDE.kind)),
      version: CLAUDE.version,
      auth,
      baseUrl,
      ...reportingClaude(),
    };
    const project = await server.project(projectFiles({ agent, tasks: { holdout: 1 } }));
    const { id } = await project.post('/batches');
    await expect
      .poll(async () => (await project.get(`/batches/${id}`)).status, { timeout: 280_000, interval: 500 })
      .not.toBe('running');

    const batch = await project.get(`/batches/${id}`);
    expect([batch.error, batch.passed, made]).toEqual([null, 1, calls]);
    const [{ printed }] = await server.sql(
      `SELECT string_agg(event ->> 'text', '' ORDER BY index) AS printed FROM "TraceEvent"
       JOIN "Session" s ON s.id = "sessionId" JOIN "Trial" t ON t.id = s."trialId"
       WHERE t."batchId" = $1 AND event ->> 'type' = 'output'`,
      [id],
    );
    const reported = Number(/"total_cost_usd":([\d.]+)/.exec(printed)?.[1]);
    expect(batch.usage.costAssumed).toBeUndefined();
    expect(Math.abs(batch.usage.costUsd / reported - 1)).toBeLessThan(0.02);
  },
);

describe.each(PROGRAMS)('the real $kind', ({ kind, model, version, basePath, keyVariable, shell }) => {
  const trial = async (replies: Model, named: string = model) =>
    runTask(
      {},
      {
        agent: { kind, model: named, version, baseUrl: (await simulate(replies)) + basePath },
        env: { PATH, [keyVariable]: KEY },
      },
    );

  it('is not scored when its first call is refused, and never goes on with another model', async (context) => {
    requiresPrograms(context);
    const named = kind === 'codex' ? 'gpt-6.3-astra' : 'claude-opus-5-6';
    const fault = { kind: 'status', status: 400, message: 'This model needs a newer version.' } as const;
    await expect(
      trial((request) => (request.model === named ? { fault } : { text: 'Done.' }), named),
    ).rejects.toMatchObject({
      kind: 'configuration',
      message: expect.stringContaining('400 This model needs a newer version.'),
    });
  });

  it('is not scored when its plan is used up midway', async (context) => {
    requiresPrograms(context);
    const fault = { kind: 'used_up', what: 'subscription', resetsAt: new Date('2031-02-01') } as const;
    let made = 0;
    await expect(trial(() => (made++ ? { fault } : { toolCalls: [shell('true')] }))).rejects.toThrow(
      UsageLimitError,
    );
    expect(made).toBe(2);
  });
});
