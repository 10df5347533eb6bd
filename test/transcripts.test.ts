import { readFileSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { transcriptAt } from '#formats/transcripts/find';
import { scrubber } from '#formats/transcripts/scrub';
import { claudeRows, codexRows, conversation, lines } from '#formats/transcripts/testing/rows';
import { Transcript } from '#formats/transcripts/transcript';
import { createApi } from '#api/client/client';
import { catchUpWith } from '../apps/cli/transcripts/follow.js';
import { pawl } from './support/cli.js';
import { git, tempFolder, writeFiles } from './support/files.js';
import { projectFiles } from './support/projects.js';
import { startServer } from './support/server.js';

const server = await startServer({ slots: 0 });
const KEY = `sk-ant-${'x1'.repeat(20)}`;
const FAILING = { outputTokens: 10, calls: [true], output: `make: no rule \0 ${KEY}` };
const turns = (count: number) => Array.from({ length: count }, () => FAILING);

test('a transcript that is repeated, grows and is resumed is counted once', async () => {
  const project = await server.project(projectFiles());
  const folder = tempFolder({ 'a.jsonl': `${lines(claudeRows('a', turns(3)))}{"type":"assis` });
  const file = path.join(folder, 'a.jsonl');
  const first = await pawl(project.place, 'session', 'import', file, '--json');
  expect(first.exitCode).toBe(0);
  expect(first.stderr).toContain('is cut short');
  expect(first.json).toMatchObject({ turns: 3, toolCalls: 3, toolErrors: 3, outputTokens: 30, imported: 1 });
  const again = await pawl(project.place, 'session', 'import', file, '--json');
  expect(again.json).toMatchObject({ turns: 3, outputTokens: 30, imported: 0, unchanged: 1 });

  writeFiles(folder, {
    'a.jsonl': lines(claudeRows('a', turns(5))),
    'b.jsonl': lines(claudeRows('a', turns(6), 'resumed')),
    'c/rollout.jsonl': lines(codexRows('c', turns(4))).replace(
      '{\\"command',
      '{\\"__proto__\\":{},\\"command',
    ),
    'settings.json': '{}',
  });
  const all = await pawl(project.place, 'session', 'import', folder, '--json');
  expect(all.json).toMatchObject({ imported: 3, skipped: [{ file: path.join(folder, 'settings.json') }] });
  const sessions = (await project.get('/sessions')).items.toReversed();
  // In the order in which they happened: both transcripts began before the first one grew.
  expect(sessions.map((session: any) => session.turns)).toEqual([3, 4, 2, 1]);
  expect(sessions[0]).toMatchObject({
    kind: 'imported',
    status: 'finished',
    createdAt: '2026-01-01T00:00:00.000Z',
    origin: { format: 'claude-code', title: 'Work on a', model: 'claude-sonnet-4-6' },
    friction: { signals: { repeated_errors: { count: 2 } } },
  });
  const count = async (from: string) => (await server.sql(`SELECT count(*)::int FROM ${from}`))[0].count;
  expect(await count(`"TraceEvent" WHERE event::text LIKE '%sk-ant%'`)).toBe(0);
  expect(await count(`"RecallEntry" WHERE text LIKE '%no rule%'`)).toBe(10);
  expect(await count(`"AuditEntry" WHERE action = 'sessions_imported'`)).toBe(4);
  expect(await count('"LedgerEntry"')).toBe(0);

  const out = path.join(folder, 'out.json');
  await pawl(project.place, 'session', 'export', sessions[1].id.slice(0, 8), '--out', out);
  const trajectory = JSON.parse(readFileSync(out, 'utf8'));
  expect(trajectory).toMatchObject({
    schema_version: 'ATIF-v1.8',
    agent: { name: 'codex' },
    final_metrics: { total_prompt_tokens: 52, total_cached_tokens: 40, total_completion_tokens: 40 },
  });
  expect(trajectory.steps.map((step: any) => step.step_id)).toEqual([1, 2, 3, 4, 5]);

  const wrong = await pawl(project.place, 'session', 'import', path.join(folder, 'settings.json'));
  expect([wrong.exitCode, wrong.stderr]).toEqual([2, expect.stringContaining('this is no transcript')]);
});

test('an interrupted import goes on in the same session, even if two take it up at once', async () => {
  const project = await server.project(projectFiles());
  const file = path.join(tempFolder({ 'a.jsonl': lines(claudeRows('a', turns(200))) }), 'a.jsonl');
  const transcript = (await Transcript.open(await transcriptAt(file), scrubber({})))!;
  const events = [];
  for await (const entry of transcript.entries()) events.push(entry);
  const route = `/imports/${transcript.key}/events`;
  const part = { origin: transcript.origin, events: events.slice(0, 50) };
  expect((await project.call('POST', route, part, await server.tokenFor('proposer'))).status).toBe(403);
  const answers = await Promise.all([project.post(route, part), project.post(route, part)]);
  expect(answers[0].added + answers[1].added).toBe(50);
  expect((await project.get('/sessions')).items).toMatchObject([{ status: 'running', friction: null }]);

  await pawl(project.place, 'session', 'import', file);
  expect((await project.get('/sessions')).items).toMatchObject([
    { status: 'finished', turns: 200, toolErrors: 200, usage: { outputTokens: 2000 } },
  ]);
});

test('the runs of a resumed thread, and a fork, count what was spent once', async () => {
  const project = await server.project(projectFiles());
  const run = (text: string, input: number) =>
    lines([
      { type: 'thread.started', thread_id: 'thread' },
      { type: 'item.completed', item: { id: 'item_0', type: 'agent_message', text } },
      { type: 'turn.completed', usage: { input_tokens: input, output_tokens: input / 100 } },
    ]);
  const folder = tempFolder({
    '1.jsonl': run('One.', 1000),
    '2.jsonl': run('Two.', 2500),
    'parent.jsonl': lines(codexRows('p', turns(1))),
    'q-fork.jsonl': lines([
      { type: 'session_meta', payload: { id: 'q', forked_from_id: 'p' } },
      ...codexRows('p', turns(2)),
    ]),
  });
  const { json } = await pawl(project.place, 'session', 'import', folder, '--json');
  expect(json).toMatchObject({ imported: 4, turns: 4, inputTokens: 2506, outputTokens: 45 });
  const stored = (await project.get('/sessions')).items.toReversed();
  // A capture has no times, so it counts from its import.
  expect(stored.map(({ usage }: any) => usage.inputTokens)).toEqual([3, 3, 1000, 1500]);
});

test("with no path it takes the user's sessions in this repository and its worktrees, and later ones once they are quiet", async () => {
  const project = await server.project(projectFiles());
  const worktree = path.join(tempFolder(), 'feature');
  git(project.folder, 'worktree', 'add', '--quiet', worktree);
  const claude = (cwd: string, title: string, more = {}) => ({
    [`claude/projects/${cwd.replace(/[^a-z\d]/gi, '-')}/${title}.jsonl`]: lines(
      conversation([title, { say: 'Yes.' }], { cwd, ...more }),
    ),
  });
  const codex = (cwd: string, id: string, source: string) => ({
    [`codex/sessions/2026/01/01/rollout-${id}.jsonl`]: lines([
      { type: 'session_meta', payload: { id, cwd, source } },
      ...codexRows(id, turns(1)).slice(1),
    ]),
  });
  const home = tempFolder({
    ...claude(`${project.folder}/src`, 'here'),
    ...claude(worktree, 'worktree'),
    ...claude(`${project.folder}-other`, 'neighbour'),
    ...claude(project.folder, 'scripted', { entrypoint: 'sdk-cli' }),
    ...claude(project.folder, 'agent-orphan', { isSidechain: true }),
    ...codex(project.folder, 'mine', 'cli'),
    ...codex(project.folder, 'headless', 'exec'),
    ...codex('/elsewhere', 'foreign', 'cli'),
  });
  const env = { HOME: home, CLAUDE_CONFIG_DIR: `${home}/claude`, CODEX_HOME: `${home}/codex` };
  const titles = async () =>
    (await project.get('/sessions')).items.map(({ origin }: any) => origin.title).toSorted();
  const { stdout } = await pawl(
    { ...project.place, env: { ...project.place.env, ...env } },
    'session',
    'import',
  );
  expect(stdout).toContain('Left out 2 runs that a script started');
  expect(await titles()).toEqual(['Work on mine', 'here', 'worktree']);

  const quiet = claude(project.folder, 'quiet');
  writeFiles(home, { ...quiet, ...claude(project.folder, 'busy') });
  utimesSync(path.join(home, Object.keys(quiet)[0]!), 0, 0);
  await catchUpWith(
    { api: createApi(server.url, server.token), path: { name: project.name } },
    project.folder,
    env,
  )();
  expect(await titles()).toEqual(['Work on mine', 'here', 'quiet', 'worktree']);
});
