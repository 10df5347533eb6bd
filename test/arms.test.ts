import { beforeAll, describe, expect, it } from 'vitest';
import { obedient, playTrials } from './support/hand-worker.js';
import { HELPFUL, procedure, projectFiles, USELESS } from './support/projects.js';
import { writeFiles } from './support/files.js';
import { startServer, type TestProject, type TestServer } from './support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ slots: 0 });
});

const newProject = () => server.project(projectFiles({ policy: { gate: { minEffect: 0.5, maxDrop: 0.5 } } }));

async function compare(project: TestProject, arms: object, play = obedient) {
  const { id } = await project.post('/experiments', { description: 'A question', concurrency: 1, ...arms });
  const ran = await playTrials(server.store, id, play);
  return { ...(await project.get(`/experiments/${id}`)), ran };
}

describe('a comparison of two arms', () => {
  it('tries several changes together against any harness, in the project itself, and activates nothing', async () => {
    const project = await newProject();
    const [magic, word] = [procedure('One', 'Say magic').payload, procedure('Two', 'the word').payload];
    const arms = { baseline: { harness: [USELESS.payload] }, candidate: { harness: [magic, word] } };
    const first = await compare(project, arms, ({ instructions }) => /magic[^]*word/.test(instructions));
    expect(first).toMatchObject({ verdict: 'improved', purpose: 'comparison', modification: null });
    expect((await project.get(`/experiments/${first.id}/diff`)).diff).toMatch(
      /\+body: Say magic[^]*-body: Think hard/,
    );
    expect(await compare(project, arms)).toMatchObject({ id: first.id, ran: 0 });
    expect(await project.get('/harness')).toMatchObject({ generation: 1, modifications: [] });
  });

  it('runs each arm with its own agent', async () => {
    const project = await newProject();
    const candidate = { agent: { kind: 'command', run: 'the other one' } };
    const experiment = await compare(project, { candidate }, ({ claim }) =>
      JSON.stringify(claim.conditions.agent).includes('other'),
    );
    expect(experiment).toMatchObject({
      verdict: 'improved',
      metrics: { objective_success: { baseline: 0, candidate: 1 } },
    });
  });

  it('gives a modification that asks the same no second chance', async () => {
    const project = await newProject();
    const refused = await compare(project, { candidate: { harness: [USELESS.payload] } });
    const { id } = await project.post('/modifications', USELESS);
    expect(await project.post(`/modifications/${id}/validate`)).toMatchObject({
      id: refused.id,
      verdict: 'no_gain',
    });
  });

  it.each([
    [{}, 'Both arms are the same'],
    [{ harness: [HELPFUL.payload, HELPFUL.payload] }, 'each slot once'],
    [
      { agent: { kind: 'codex', model: 'm' }, harness: [{ kind: 'setting', key: 'maxTurns', value: 9 }] },
      'an operator has approved',
    ],
    [{ model: 'other' }, 'chooses its own model'],
  ])('refuses the candidate %j', async (candidate, reason) => {
    const answer = await (await newProject()).call('POST', '/experiments', { description: 'No', candidate });
    expect(answer.body.detail).toContain(reason);
  });
});

describe('another question about one change', () => {
  it('is asked on fresh trials and at half the alpha, and no_harm lets an operator apply it', async () => {
    const project = await newProject();
    const validate = async (aim: object) => {
      const modification = await project.post('/modifications', { ...USELESS, ...aim });
      const { id } = await project.post(`/modifications/${modification.id}/validate`, { concurrency: 1 });
      await playTrials(server.store, id, () => true);
      return project.get(`/experiments/${id}`);
    };
    expect(await validate({})).toMatchObject({ verdict: 'no_gain', alpha: 0.05 });
    const second = await validate({ goal: 'no_harm' });
    expect(second).toMatchObject({ verdict: 'no_harm', alpha: 0.025, sharedTrials: 0, continuesId: null });
    expect(second.warnings.map(({ code }: any) => code)).toContain('extra_look');
    expect((await validate({ goal: 'no_harm' })).id).toBe(second.id);
    expect((await project.post(`/modifications/${second.modification.id}/apply`)).state).toBe('active');
  });
});

describe('a removal', () => {
  it('is asked only to do no harm, unless it names a metric', async () => {
    const project = await newProject();
    const { id } = await project.post('/modifications', USELESS);
    await project.post(`/modifications/${id}/apply`, { override: true, reason: 'To remove it.' });
    const removal = { description: 'Out', payload: { kind: 'removal', modification: id } };
    expect((await project.post('/modifications', removal)).goal).toBe('no_harm');
    expect((await project.post('/modifications', { ...removal, metric: 'tokens_per_task' })).goal).toBe(
      'gain',
    );
  });
});

describe('no_gain', () => {
  it('says what a smaller gain would take, and the search for one goes on from its pairs at half the alpha', async () => {
    const name = 'smaller-gain';
    const project = await server.project(projectFiles({ name, policy: { gate: { minEffect: 0.5 } } }));
    const first = await compare(project, { candidate: { harness: [USELESS.payload] } }, () => true);
    expect(first.summary).toMatch(
      /^A gain of 50 points or more is unlikely.*A smaller one is possible: finding one of 25 points would take about \d+ trials, with policy.gate.minEffect at 0.25/,
    );
    writeFiles(project.folder, projectFiles({ name, policy: { gate: { minEffect: 0.25 } } }));
    await project.sync();
    const second = await compare(project, { candidate: { harness: [USELESS.payload] } }, () => true);
    expect(second).toMatchObject({ verdict: 'no_gain', continuesId: first.id, alpha: 0.025 });
    expect(second.pairs).toBeGreaterThan(first.pairs);
  });
});

describe('a race', () => {
  it('shares alpha and budget, drops the losers, ranks the rest, and gives an entrant no better odds alone', async () => {
    const project = await newProject();
    const proposals = [USELESS, HELPFUL, procedure('Idle', 'Wait.')];
    const modificationIds = [];
    for (const proposal of proposals)
      modificationIds.push((await project.post('/modifications', proposal)).id);
    const started = await project.post('/races', {
      modificationIds,
      concurrency: 1,
      maxUsd: 30,
      maxTrials: 4,
    });
    expect(started.experiments).toMatchObject(
      proposals.map(() => ({ alpha: 0.05 / 3, maxUsd: 10, raceId: started.id })),
    );
    const playAll = async () => {
      for (const { id } of (await project.get('/experiments')).items.toReversed())
        await playTrials(server.store, id, obedient);
    };
    await playAll();
    for (const id of modificationIds)
      await project.post(`/modifications/${id}/validate`, { concurrency: 1, maxTrials: 100 });
    await playAll();
    const { experiments } = await project.get(`/races/${started.id}`);
    expect(experiments.map(({ verdict }: any) => verdict)).toEqual(['improved', 'no_gain', 'no_gain']);
    expect(experiments[0]).toMatchObject({ description: 'Helpful', alpha: 0.05 / 3 });
  });

  it('holds a candidate that had won alone to the race’s stricter level', async () => {
    const project = await newProject();
    const ids = [
      (await project.post('/modifications', HELPFUL)).id,
      (await project.post('/modifications', USELESS)).id,
    ];
    const alone = await project.post(`/modifications/${ids[0]}/validate`, { concurrency: 1 });
    await playTrials(server.store, alone.id, obedient);
    const { experiments } = await project.post('/races', { modificationIds: ids });
    expect(experiments).toContainEqual(expect.objectContaining({ continuesId: alone.id, alpha: 0.025 }));
    expect(experiments).toMatchObject(ids.map(() => ({ maxUsd: alone.maxUsd / 2 })));
  });
});

describe('another model', () => {
  const agent = (model: string) => ({ kind: 'builtin', provider: 'anthropic', model });

  it('is an arm with its own name and figures, and a switch to it makes the evidence stale', async () => {
    const files = (model: string) =>
      projectFiles({ name: 'models', agent: agent(model), policy: { gate: { minEffect: 0.5 } } });
    const project = await server.project(files('claude-haiku-4-5'));
    const { id } = await project.post('/modifications', HELPFUL);
    await playTrials(
      server.store,
      (await project.post(`/modifications/${id}/validate`, { concurrency: 1 })).id,
      obedient,
    );
    await project.post(`/modifications/${id}/apply`);

    const isLarger = ({ claim }: any) => claim.conditions.agent.model === 'claude-sonnet-4-6';
    const experiment = await compare(project, { candidate: { model: 'claude-sonnet-4-6' } }, isLarger);
    expect(experiment).toMatchObject({
      verdict: 'improved',
      armNames: {
        baseline: 'builtin, anthropic claude-haiku-4-5',
        candidate: 'builtin, anthropic claude-sonnet-4-6',
      },
    });
    const { baseline, candidate } = await project.get(`/experiments/${experiment.id}/arms`);
    expect([baseline.scores.objective_success.mean, candidate.scores.objective_success.mean]).toEqual([0, 1]);
    expect(candidate).toMatchObject({ trials: experiment.pairs, seconds: { mean: expect.any(Number) } });
    expect(await project.get('/harness/stale-evidence')).toEqual({ modifications: [], notice: null });

    writeFiles(project.folder, files('claude-sonnet-4-6'));
    await project.sync();
    expect((await project.get('/harness/stale-evidence')).notice).toMatch(
      /"Helpful".*haiku.*now .*sonnet.*compare it with none/,
    );
    const none = await compare(project, { baseline: { harness: [] }, candidate: {} });
    expect(none).toMatchObject({
      verdict: 'improved',
      armNames: { baseline: 'no harness', candidate: 'generation 2' },
    });
    expect(await project.get('/harness/stale-evidence')).toMatchObject({
      modifications: [{ id }],
      notice: null,
    });
  });

  it.each([
    [{ effort: 'high' }, agent('m'), 'generation 1, high effort'],
    [{ effort: 'low' }, { kind: 'codex', model: 'm', version: '1.0.0' }, 'codex 1.0.0, openai m, low effort'],
  ])('may differ only in effort: %j', async (candidate, own, name) => {
    const project = await server.project(projectFiles({ agent: own }));
    expect(
      (await project.post('/experiments', { description: 'Effort', candidate })).armNames.candidate,
    ).toBe(name);
  });
});
