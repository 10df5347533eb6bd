import { describe, expect, it, onTestFinished } from 'vitest';
import { joinShared } from '#core/agents/files';
import { ConfigurationError } from '#core/errors';
import { composeHarness } from '#core/harness/harness';
import { artifact } from '#core/payloads/testing/examples';
import { addToTotals, NO_TOTALS, type TraceEvent } from '#core/sessions/trace';
import { runTask } from '#runner/testing/run-task';
import { workingLevel } from '#sandbox/testing/test-sandbox';
import type { ModelRequest, Reply } from '#simulator/model';
import { scripted } from '#simulator/scripted';
import { startSimulator } from '#simulator/simulator';
import { tempFolder } from './support/files.js';
import { MODULES, PATH, PROGRAMS, requiresPrograms, sent } from './support/programs.js';
import { requires } from './support/requires.js';

const KEY = 'made-up-key-for-the-simulator';
const [CLAUDE, CODEX] = PROGRAMS;
const TASK = { workspace: { 'answer.txt': 'wrong\n' }, check: 'grep -x right answer.txt' };
const NOTE = artifact({ kind: 'note', title: 'Answers', body: 'Answers go in answer.txt.' });
const SKILL = artifact({
  kind: 'skill',
  content: '---\nname: tidy\ndescription: Tidy up.\n---\nLeave no litter behind.\n',
});

async function simulate(replies: Reply[]) {
  const requests: ModelRequest[] = [];
  const simulator = await startSimulator({
    model: scripted(replies),
    apiKey: KEY,
    onRequest: (one) => requests.push(one),
  });
  onTestFinished(() => simulator.close());
  return { url: simulator.url, requests };
}

const ofType = <Type extends TraceEvent['type']>(events: TraceEvent[], type: Type) =>
  events.filter((event): event is Extract<TraceEvent, { type: Type }> => event.type === type);

describe.each(PROGRAMS)('a trial of the real $kind', (program) => {
  const { kind, model, version, basePath, keyVariable } = program;

  it('gives a trace with tools, artifacts and usage, and shows the agent no key and nothing personal', async (context) => {
    requiresPrograms(context);
    const { url, requests } = await simulate([
      { fault: { kind: 'status', status: 529, retryAfterSeconds: 0 } },
      { toolCalls: [program.shell('env | rev; git status --short | sed s/^/DIRTY:/; exit 3')] },
      { fault: { kind: 'broken_stream', by: 'socket' }, text: 'Half of this is lost.' },
      { toolCalls: [program.openSkill('tidy')] },
      { toolCalls: [program.shell('echo right > answer.txt')] },
      { text: 'Done.' },
    ]);
    const HOME = tempFolder({
      '.claude/CLAUDE.md': 'A personal rule.',
      '.codex/AGENTS.md': 'A personal rule.',
    });
    const { passed, stopReason, diff, events } = await runTask(TASK, {
      agent: { kind, model, version, baseUrl: url + basePath },
      harness: composeHarness([NOTE, SKILL]),
      env: { PATH, HOME, [keyVariable]: KEY },
    });

    expect({ passed, stopReason }, JSON.stringify(events)).toEqual({ passed: true, stopReason: 'completed' });
    expect(diff.match(/^diff .*/gm)).toEqual(['diff --git a/answer.txt b/answer.txt']);
    expect(ofType(events, 'artifact').map(({ artifact: slot, status }) => `${slot} ${status}`)).toEqual([
      'note:answers available',
      'skill:tidy available',
      'note:answers loaded',
      'skill:tidy loaded',
    ]);
    const [call] = ofType(events, 'tool_call');
    expect(call).toMatchObject({
      tool: program.shellTool,
      input: { command: expect.stringContaining('exit 3') },
    });
    expect(events.indexOf(call!)).toBeGreaterThan(events.findIndex(({ type }) => type === 'model_reply'));
    const [result] = ofType(events, 'tool_result');
    expect(result).toMatchObject({
      callId: call!.callId,
      isError: true,
      output: expect.stringContaining('=EMOH'),
    });
    expect(result!.output).not.toMatch(new RegExp(`DIRTY:|${KEY.split('').toReversed().join('')}`));
    expect(ofType(events, 'model_reply').at(-1)).toMatchObject({ text: 'Done.', simulated: true });
    expect(ofType(events, 'model_error')).toHaveLength(2);
    const totals = events.reduce(addToTotals, NO_TOTALS);
    expect(totals).toMatchObject({ turns: 4, toolCalls: 3, toolErrors: 1 });
    expect(totals.usage!.cacheReadTokens).toBeGreaterThan(0);
    expect(requests.map(sent).join()).not.toMatch(/A personal rule|"type":"web_search/);
  });

  it('uses a subscription only when asked to', async (context) => {
    requiresPrograms(context);
    const { url, requests } = await simulate([{ text: 'Done.' }]);
    const login = JSON.stringify({ tokens: { access_token: KEY, account_id: 'made-up-account' } });
    const env = {
      PATH,
      [keyVariable]: '',
      CLAUDE_CODE_OAUTH_TOKEN: KEY,
      CODEX_HOME: tempFolder({ 'auth.json': login }),
    };
    const agent = { kind, model, version, baseUrl: url + basePath };
    await expect(runTask(TASK, { agent, env })).rejects.toThrow(/is not set.*auth: subscription/);
    expect(await runTask(TASK, { agent: { ...agent, auth: 'subscription' }, env })).toMatchObject({
      stopReason: 'completed',
    });
    expect(requests[0]!.headers).toMatchObject({
      authorization: `Bearer ${KEY}`,
      ...(kind === 'codex'
        ? { 'chatgpt-account-id': 'made-up-account' }
        : { 'anthropic-beta': expect.stringContaining('oauth') }),
    });
    expect(requests[0]!.headers['x-api-key']).toBeUndefined();
  });

  it('is refused by a worker that has another version', async (context) => {
    requiresPrograms(context);
    const { url, requests } = await simulate([]);
    const running = runTask(TASK, {
      agent: { kind, model, version: '0.0.1', baseUrl: url, simulated: true },
      env: { PATH },
    });
    await expect(running).rejects.toThrow(ConfigurationError);
    await expect(running).rejects.toThrow(`has ${kind} ${version}, and the project is registered with 0.0.1`);
    expect(requests).toEqual([]);
  });
});

it("Claude Code gets a CLAUDE.md and the AGENTS.md that it imports, whatever the task's own files and settings say", async (context) => {
  requiresPrograms(context);
  const { url, requests } = await simulate([{ text: 'Done.' }]);
  const settings = {
    env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' },
    sandbox: { enabled: true, failIfUnavailable: true },
  };
  const body = joinShared('@AGENTS.md\n\nFor Claude alone.', 'For every agent.');
  const { stopReason, diff, events } = await runTask(
    {
      workspace: {
        'CLAUDE.md': '@AGENTS.md\n',
        'AGENTS.md': 'Outdated.\n',
        '.claude/settings.json': JSON.stringify(settings),
      },
    },
    {
      agent: { kind: 'claude-code', model: CLAUDE.model, version: CLAUDE.version, baseUrl: url },
      harness: composeHarness([artifact({ kind: 'system_prompt', body })]),
      env: { PATH, ANTHROPIC_API_KEY: KEY },
    },
  );
  expect({ stopReason, diff }).toEqual({ stopReason: 'completed', diff: '' });
  expect(sent(requests[0]!).match(/For Claude alone|For every agent|Outdated\./g)).toEqual([
    'For Claude alone',
    'For every agent',
  ]);
  expect(events).toContainEqual({ type: 'artifact', artifact: 'system_prompt', status: 'loaded' });
});

it('Codex runs a model that calls its tools from code', async (context) => {
  requiresPrograms(context);
  const input = "await tools.exec_command({ cmd: 'echo right > answer.txt' })";
  const { url } = await simulate([{ toolCalls: [{ name: 'exec', input }] }, { text: 'Done.' }]);
  const { passed, events } = await runTask(TASK, {
    agent: { kind: 'codex', model: 'gpt-6.2-sol', version: CODEX.version, baseUrl: `${url}/v1` },
    harness: composeHarness([NOTE]),
    env: { PATH, OPENAI_API_KEY: KEY },
  });
  expect(passed, JSON.stringify(events)).toBe(true);
  expect(ofType(events, 'tool_call')).toMatchObject([{ tool: 'command_execution' }]);
});

/** As docs/reference/own-agent.md has it. */
const CODEX_ACP = `mkdir -p ~/.codex && cat > ~/.codex/config.toml <<END
model = "$PAWL_MODEL"
model_provider = "pawl"
model_providers.pawl = { name = "Pawl", base_url = "$OPENAI_BASE_URL", env_key = "OPENAI_API_KEY" }
sandbox_mode = "danger-full-access"
analytics.enabled = false
features = { apps = false, plugins = false }
END
exec codex-acp`;

describe('a real ACP agent', () => {
  const trial = (url: string, instructions: 'AGENTS.md' | 'CLAUDE.md') =>
    runTask(TASK, {
      agent: {
        kind: 'acp',
        provider: 'openai',
        model: CODEX.model,
        baseUrl: `${url}/v1`,
        run: `PATH=${MODULES}/.bin:$PATH\n${CODEX_ACP}`,
        mounts: [{ path: MODULES }],
        instructions,
      },
      harness: composeHarness([NOTE]),
      env: { OPENAI_API_KEY: KEY },
    });

  it('completes a trial', async (context) => {
    requiresPrograms(context);
    const { url, requests } = await simulate([
      { toolCalls: [CODEX.shell('echo right > answer.txt')] },
      { text: 'Done.' },
      { text: 'A title.' },
    ]);
    const { passed, stopReason, events } = await trial(url, 'AGENTS.md');
    expect({ passed, stopReason }, JSON.stringify(events)).toEqual({ passed: true, stopReason: 'completed' });
    expect(ofType(events, 'tool_call')).toMatchObject([{ tool: 'execute' }]);
    expect(ofType(events, 'tool_result')).toMatchObject([{ isError: false }]);
    expect(events).toContainEqual({ type: 'artifact', artifact: 'note:answers', status: 'loaded' });
    expect(requests.map(sent).join()).not.toContain('"type":"web_search');
  });

  it('is stopped before anything is spent if it does not read the harness', async (context) => {
    requiresPrograms(context);
    const { url, requests } = await simulate([]);
    await expect(trial(url, 'CLAUDE.md')).rejects.toThrow(/both arms would be the same/);
    expect(requests).toEqual([]);
  });
});

it('scores no trial of an ACP agent that fails before it calls its model, and shows what it said', async (context) => {
  requires(context, await workingLevel(), 'a working sandbox');
  const { url } = await simulate([]);
  const agent = {
    kind: 'acp',
    provider: 'openai',
    model: CODEX.model,
    baseUrl: `${url}/v1`,
    run: 'exec no-such-agent',
  } as const;
  await expect(runTask(TASK, { agent, env: { OPENAI_API_KEY: KEY } })).rejects.toMatchObject({
    kind: 'configuration',
    message: expect.stringMatching(/before it called its model[^]*no-such-agent: not found/),
  });
});
