import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { play as playReplies, resultsIn } from '#agent/testing/play';
import { pawl, spawnPawl } from './support/cli.js';
import { git, writeFiles } from './support/files.js';
import { DONE, isFirstTurn, simulatedAgent } from './support/model.js';
import { procedure, projectFiles } from './support/projects.js';
import { startServer, type TestProject, type TestServer } from './support/server.js';

const call = (name: string, input: object) => ({ name, input });
/** A list of calls for each turn. */
const play = (turns: ReturnType<typeof call>[][]) => playReplies(turns.map((toolCalls) => ({ toolCalls })));

const KEY = 'sk-ant-api03-a-key-that-only-the-worker-holds';
const NOTE = { kind: 'note', title: 'Layout', body: 'The zebra lives in src.' };
const GROW_AND_FILE = [
  [call('grow', { payload: NOTE })],
  [call('evolve', { artifact: 'note:layout', description: 'Remember the layout' })],
];

let server: TestServer;
let model: Awaited<ReturnType<typeof simulatedAgent>>;

beforeAll(async () => {
  server = await startServer({ env: { ANTHROPIC_API_KEY: KEY } });
  model = await simulatedAgent(() => DONE);
});

const newProject = (policy = {}) =>
  server.project({
    ...projectFiles({ agent: model.agent, policy, tasks: { holdout: 1, train: 1, probe: 1 } }),
    'src/a.txt': 'one\r\n',
  });

async function ask(project: TestProject, prompt: string, turns: Parameters<typeof play>[0], more = {}) {
  model.model = play(turns);
  model.requests.length = 0;
  return project.ended(`/sessions/${(await project.post('/sessions', { prompt, ...more })).id}`);
}

describe('real work', () => {
  it('runs under the live harness, is followed up on another provider, and is taken as a branch', async () => {
    const project = await newProject();
    const { id } = await project.post('/modifications', procedure('House rule', 'Keep line ends.'));
    await project.post(`/modifications/${id}/apply`, { override: true, reason: 'For the test' });
    model.model = play([
      [
        call('edit', { path: 'src/a.txt', oldText: 'one', newText: 'two' }),
        call('bash', { command: 'find . -name expected.txt -o -name a.txt' }),
      ],
    ]);
    const first = await pawl(project.place, 'ask', 'Change one to two', '--json');
    expect(first.json, first.stderr).toMatchObject({
      status: 'finished',
      simulated: true,
      patch: expect.stringContaining('+two\r\n'),
    });
    expect(first.stderr).toContain('edit {');
    expect(model.requests.at(-1)!.system).toContain('Keep line ends.');
    expect(resultsIn(model.requests).at(-1)!.trim(), 'the suite is left out').toBe('./src/a.txt');

    const followUp = {
      follows: first.json.id,
      provider: 'openai',
      model: 'other',
      baseUrl: `${model.url}/v1`,
    };
    const second = await ask(
      project,
      'Add b',
      [[call('write', { path: 'b.txt', content: 'new\n' })]],
      followUp,
    );
    expect(model.requests[0]).toMatchObject({ protocol: 'responses', model: 'other' });
    expect(JSON.stringify(model.requests[0]!.messages)).toContain('Change one to two');

    expect((await pawl(project.place, 'session', 'take', second.id, 'my-branch')).exitCode).toBe(0);
    expect(git(project.folder, 'diff', '--name-only', 'main', 'my-branch')).toBe('b.txt\nsrc/a.txt');
    expect(git(project.folder, 'status', '--porcelain', '--branch')).toBe('## main');
    expect((await pawl(project.place, 'session', 'take', first.json.id, 'my-branch')).stderr).toContain(
      'already exists',
    );
  });

  it("starts from what the project's setup made, which stays out of the patch", async () => {
    const project = await newProject({ ask: { setup: 'echo installed > made.txt' } });
    const { work } = await ask(project, 'Look', [[call('bash', { command: 'cat made.txt' })]]);
    expect([resultsIn(model.requests)[0]!.trim(), work.patchBytes]).toEqual(['installed', 0]);
  });

  it('is streamed while it runs, and Ctrl-C cancels it', async () => {
    const project = await newProject();
    model.model = (request) =>
      isFirstTurn(request)
        ? { text: 'Thinking \u001B[2J aloud', toolCalls: [call('bash', { command: 'sleep 600' })] }
        : DONE;
    const child = spawnPawl(project.place, 'ask', 'Wait');
    for await (const line of child.iterable({ from: 'stderr', preserveNewlines: true })) {
      if (line.includes('sleep 600')) child.kill('SIGINT');
    }
    const { exitCode, stderr } = await child;
    expect(exitCode).toBe(130);
    expect(stderr).toContain('Thinking \\u001b[2J aloud');
    const [{ id }] = (await project.get('/sessions')).items;
    expect(await project.ended(`/sessions/${id}`)).toMatchObject({ status: 'cancelled', turns: 1 });
  });

  it('recalls earlier real sessions of the same project, without their secrets, and no trial', async () => {
    const [project, other] = [await newProject(), await newProject()];
    await ask(project, `The okapi needs ${KEY} to deploy`, []);
    await ask(other, 'The okapi of another project', []);
    model.model = () => ({ text: 'The okapi of a trial' });
    model.requests.length = 0;
    await project.ended(`/batches/${(await project.post('/batches')).id}`);
    expect(model.requests[0]!.tools.map(({ name }) => name)).not.toContain('recall');

    await ask(project, 'Look it up', [[call('recall', { query: "deploying okapis & it's (odd) syntax:*" })]]);
    const [found] = resultsIn(model.requests);
    expect(found).toContain('The okapi needs');
    expect(found).not.toMatch(/only-the-worker|another project|a trial/);
  });

  it("may propose, and so neither recalls the holdout's sessions nor lets in those that it has seen", async () => {
    const project = await newProject();
    const holdOut = ({ id }: { id: string }) => {
      const task = `prompt: Answer.\nsplit: holdout\nsession: ${id}\ncriteria: [{ id: a, command: 'false' }]`;
      writeFiles(project.folder, { 'suite/holdout-0/task.yaml': task });
      return project.sync();
    };
    await holdOut(await ask(project, 'The okapi that is held out', []));
    const recalled = await ask(project, 'The okapi that is free', []);
    const proposing = await ask(project, 'Look it up', [
      [call('recall', { query: 'okapi' })],
      ...GROW_AND_FILE,
    ]);
    const [found] = resultsIn(model.requests);
    expect(found).toContain('that is free');
    expect(found).not.toContain('held out');
    await expect(holdOut(recalled)).rejects.toThrow('A proposer has seen');
    await expect(holdOut(proposing)).rejects.toThrow('A proposer has seen');
  });

  it('files what it grew as a proposal, which a trial never does', async () => {
    const project = await newProject();
    model.model = play(GROW_AND_FILE);
    await project.ended(`/batches/${(await project.post('/batches')).id}`);
    expect((await project.get('/modifications')).items).toEqual([]);

    const { id } = await ask(project, 'Learn', GROW_AND_FILE);
    expect((await project.get('/modifications')).items).toMatchObject([
      { payload: NOTE, state: 'proposed', sessionId: id, proposedBy: 'agent' },
    ]);
    expect((await project.get('/harness')).modifications).toEqual([]);
  });

  it('keeps no key that the provider echoes, in any row or log', async () => {
    const project = await server.project(projectFiles({ agent: { ...model.agent, simulated: undefined } }));
    model.model = ({ headers }) => ({
      fault: { kind: 'status', status: 401, message: `Bad key ${String(headers['x-api-key'])}` },
    });
    const session = await project.ended(
      `/sessions/${(await project.post('/sessions', { prompt: 'Go' })).id}`,
    );
    expect(model.requests.at(-1)!.headers['x-api-key']).toBe(KEY);
    expect(session).toMatchObject({ status: 'failed', error: expect.stringContaining('Bad key') });
    const rows = await server.sql(
      'SELECT s.error, s.result, e.event FROM "Session" s JOIN "TraceEvent" e ON e."sessionId" = s.id',
    );
    expect(JSON.stringify(rows) + readFileSync(path.join(server.home, 'pawl.log'), 'utf8')).not.toContain(
      KEY,
    );
  });
});

describe('simulated evidence', () => {
  it('is marked, and does not count for a project that claims a real model', async () => {
    const project = await server.project(
      projectFiles({ agent: { ...model.agent, simulated: undefined }, policy: { gate: { alpha: 0.4 } } }),
    );
    model.model = (request) =>
      isFirstTurn(request) && request.system.includes('magic')
        ? { toolCalls: [call('write', { path: 'answer.txt', content: 'right\n' })] }
        : DONE;
    const experiment = await project.compare(procedure('Helpful', 'magic'), { concurrency: 2 });
    expect(experiment).toMatchObject({ verdict: 'improved', simulated: true });
    expect(
      (await project.call('POST', `/modifications/${experiment.modification.id}/apply`)).body.detail,
    ).toContain('simulator');
  });
});

describe('the proposer', () => {
  it('is shown real work and train trials, and nothing of the holdout or the probe split', async () => {
    const project = await newProject();
    model.model = (request) =>
      isFirstTurn(request)
        ? {
            toolCalls: [1, 2].map(() =>
              call('bash', { command: `echo "broken in ${request.messages[0]!.text}"; exit 1` }),
            ),
          }
        : DONE;
    await project.ended(`/batches/${(await project.post('/batches')).id}`);
    model.model = () => DONE;
    model.requests.length = 0;
    await project.ended(`/sessions/${(await project.post('/proposer-sessions')).id}`);
    const shown = JSON.stringify(model.requests.map(({ body }) => body));
    expect(shown).toContain('train-0');
    expect(shown).not.toMatch(/holdout-0|probe-0/);
  });

  it("gets the worker's simulator if it is simulated and names no address", async () => {
    const proposer = { provider: 'openai', model: 'simulated', simulated: true };
    const project = await newProject({ loop: { proposer } });
    await ask(project, 'Build', [[call('bash', { command: 'exit 1' })]]);
    const session = await project.ended(`/sessions/${(await project.post('/proposer-sessions')).id}`);
    expect(session).toMatchObject({ status: 'finished', simulated: true });
  });

  it('with no model proposes from the dominant signal, and not the same thing twice', async () => {
    const project = await newProject({ loop: { proposer: 'rules' } });
    const failing = [call('bash', { command: 'echo "Error: the build is broken"; exit 1' })];
    for (const prompt of ['Build', 'Build again']) await ask(project, prompt, [failing, failing, failing]);
    const first = (await pawl(project.place, 'propose', '--json')).json.proposals;
    expect(first[0]).toMatchObject({
      proposedBy: 'loop',
      source: { signal: expect.stringMatching(/repeated_errors|retracements/) },
    });
    const { proposals } = await project.ended(`/sessions/${(await project.post('/proposer-sessions')).id}`);
    const all = (await project.get('/modifications')).items;
    expect(new Set(all.map(({ payload }: any) => payload.body)).size).toBe(
      first.length + proposals.filed.length,
    );
  });

  it('may not quote a solution, though an operator may', async () => {
    const answer = "export const slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join('-');\n";
    const project = await server.project({
      ...projectFiles(),
      'suite/holdout-0/solution/slugify.js': answer,
    });
    const quoting = procedure('A tip', `Write this: ${answer.replaceAll(' ', '  ')}`);
    expect(
      (await project.call('POST', '/modifications', quoting, await server.tokenFor('proposer'))).status,
    ).toBe(422);
    expect((await project.get('/modifications')).items).toEqual([]);
    expect((await project.call('POST', '/modifications', quoting)).status).toBe(201);
  });

  it("may not give a short answer beside its task's prompt", async () => {
    const prompt = 'Count the invoices that were overdue in March, and write the number to count.txt.';
    const project = await server.project({
      ...projectFiles(),
      'suite/overdue/task.yaml': JSON.stringify({
        prompt,
        split: 'train',
        criteria: [{ id: 'a', command: 'false' }],
      }),
      'suite/overdue/workspace/count.txt': '',
      'suite/overdue/solution/count.txt': '317\n',
    });
    const proposer = await server.tokenFor('proposer');
    const propose = (body: string) =>
      project.call('POST', '/modifications', procedure('A tip', body), proposer);
    expect((await propose(`If asked "${prompt}", it is 317.`)).body.detail).toContain(
      "quotes a task's solution",
    );
    expect((await propose('Keep each file under 317 lines.')).status).toBe(201);
  });
});
