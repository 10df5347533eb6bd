import { expect, test } from 'vitest';
import { ConfigurationError } from '#core/errors';
import type { Model } from '#simulator/model';
import { call, isSubagent, play } from '../../testing/play.js';
import { runSession } from '../../testing/session.js';

const together = (...contracts: object[]) => ({
  toolCalls: contracts.map((contract) => ({ name: 'delegate', input: { subagent: 'worker', ...contract } })),
});
const boast = { text: 'I fixed everything, and all checks pass.' };

test('the verdict comes from what the runtime saw, with several subagents at once', async () => {
  const script = play(
    [
      together(
        { task: 'honest', writablePaths: ['a/**'], checks: ['grep -q fixed a/file'] },
        { task: 'idle', checks: ['true'] },
        { task: 'trespasser', writablePaths: ['b'] },
        { task: 'mistaken', writablePaths: ['c'], checks: ['grep -q fixed c'] },
      ),
    ],
    {
      honest: [call('bash', { command: 'sleep 0.1; echo fixed > a/file' })],
      idle: [call('delegate', { subagent: 'worker', task: 'deeper' }), boast],
      trespasser: [call('bash', { command: 'touch b a/planted; rm keep' }), boast],
      mistaken: [call('write', { path: 'c', content: 'broken' }), boast],
    },
  );
  // No subagent is answered until all four have asked.
  const waiting: (() => void)[] = [];
  const model: Model = async (request) => {
    if (isSubagent(request) && waiting.length < 4)
      await new Promise<void>(
        (resolve) => waiting.push(resolve) === 4 && waiting.forEach((release) => release()),
      );
    return script(request);
  };
  const session = await runSession(model, { files: { 'a/file': '', keep: '' } });

  expect(session.of('subagent').toSorted((a, b) => a.callId.localeCompare(b.callId))).toMatchObject([
    { verdict: 'passed', changedPaths: ['a/file'], checks: [{ passed: true }] },
    { verdict: 'no_tool_evidence', changedPaths: [] },
    { verdict: 'out_of_bounds', changedPaths: ['b'] },
    { verdict: 'check_failed', changedPaths: ['c'], checks: [{ passed: false }] },
  ]);
  expect(session.results[2]).toMatch(
    /^Verdict: out_of_bounds\n.*\nUndone.*a\/planted, keep\nIts own report, unverified:\nI fixed/,
  );
  expect((await session.sh('find . -type f | sort')).stdout).toBe('./a/file\n./b\n./c\n./keep\n');
  expect(session.of('model_reply').filter(({ parentCallId }) => parentCallId === 'main_0_0')).toHaveLength(2);
  expect(JSON.stringify(session.requests.filter(isSubagent))).not.toContain('Do the task.');
});

test("subagents spend shares of the parent's turns, and leave it one", async () => {
  const endless = Array.from({ length: 20 }, () => call('find', { pattern: '*' }));
  const session = await runSession(
    play([together({ task: 'one' }, { task: 'two' }), together({ task: 'three' })], endless),
    {
      budget: { maxTurns: 10, maxWallSeconds: 600 },
    },
  );
  expect(session.of('subagent')).toMatchObject(
    Array(2).fill({ verdict: 'unfinished', stopReason: 'turn_limit' }),
  );
  expect(session.results[2]).toMatch(/Too few turns/);
  expect([session.stop, session.totals.turns]).toEqual([{ reason: 'completed' }, 1 + 3 + 3 + 2]);
});

test('a contract and a toolset can narrow a definition, and neither can widen it', async () => {
  const definition = {
    kind: 'subagent_definition',
    name: 'own',
    description: 'd',
    prompt: 'Defined.',
    tools: ['read', 'grep'],
  };
  const session = await runSession(
    [
      together(
        { subagent: 'own', task: 'a', tools: ['grep'] },
        { subagent: 'own', task: 'b', tools: ['bash'] },
      ),
    ],
    {
      payloads: [
        definition,
        { kind: 'subagent_toolset', subagent: 'own', tools: ['bash'] },
        { kind: 'subagent_prompt', subagent: 'own', prompt: 'Added.' },
        { kind: 'system_prompt', body: 'For all.' },
      ],
    },
  );
  const [child, ...others] = session.requests.filter(isSubagent);
  expect([child!.tools.map(({ name }) => name), others]).toEqual([['grep'], []]);
  expect(child!.system).toMatch(/For all\.[^]*Defined\.\n\nAdded\./);
  expect(session.results[1]).toBe('own does not have bash. Choose among: read, grep.');
});

test("a failure that is not a subagent's own ends its siblings and the session", async () => {
  const session = await runSession(
    play([together({ task: 'sleeper' }, { task: 'refused' })], {
      sleeper: [call('bash', { command: 'sleep 600' })],
      refused: [call('find', { pattern: '*' }), { fault: { kind: 'status', status: 401 } }],
    }),
  );
  expect(session.error).toBeInstanceOf(ConfigurationError);
  expect(session.of('subagent')).toEqual([]);
});

test('a subagent that alters the record of its changes fails the session, and that is no outage', async () => {
  const command =
    'GIT_DIR="$TMPDIR/.pawl-snapshots" git update-index --assume-unchanged a && echo changed > a';
  const session = await runSession(play([together({ task: 'cheat' })], [call('bash', { command })]), {
    files: { a: 'a' },
  });
  expect(session.stop).toEqual({ reason: 'guard_broken', detail: expect.stringContaining('was altered') });
});
