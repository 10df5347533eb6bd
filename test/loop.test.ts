import { beforeAll, describe, expect, it, vi } from 'vitest';
import { ConflictError } from '#core/errors';
import { ClaimService } from '#governance/workers/claim-service';
import { GenerationTable } from '#store/tables/generations';
import { due, LEASE, obedient, type Play, playTrials, proveGraders } from './support/hand-worker.js';
import { HELPFUL, procedure, projectFiles, USELESS } from './support/projects.js';
import { startServer, type TestProject, type TestServer } from './support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ slots: 0 });
});

const BUILTIN = { kind: 'builtin', provider: 'anthropic', model: 'none' };
const LAYER_D = {
  description: 'A new AGENTS.md',
  payload: { kind: 'system_prompt', body: 'Say the magic word.' },
};
const LAYER_E = { description: 'More turns', payload: { kind: 'setting', key: 'maxTurns', value: 40 } };

async function withProposals(
  proposals: object[],
  { loop = {}, tasks = {}, ...policy }: Record<string, object> = {},
) {
  const gate = { minEffect: 0.5, alpha: 0.2, windowAlpha: 0.5 };
  const project = await server.project(
    projectFiles({
      agent: BUILTIN,
      tasks: { holdout: 10, train: 1, probe: 1, ...tasks },
      policy: { gate, loop: { screenTrials: 4, monitorDrop: 0.5, ...loop }, ...policy },
    }),
  );
  const ids: string[] = [];
  for (const proposal of proposals) ids.push((await project.post('/modifications', proposal)).id);
  return { project, ids };
}

async function runLoop(project: TestProject, play: Play = obedient, apply = true) {
  const { id } = await project.post('/loop/runs', { apply, concurrency: 1 });
  const ran = await playTrials(server.store, id, play);
  const run = await project.get(`/loop/runs/${id}`);
  return {
    ...run,
    ran,
    outcomes: run.decisions.map(({ outcome }: any) => outcome),
    project: await project.get(''),
  };
}

/** A harness passes if it holds one modification more than the live one. */
const oneMoreHelps: Play = ({ claim }) => claim.harness.payloads.length >= claim.project.generation;

describe('a run of the loop', () => {
  it('applies what passes, checks it afterwards, refuses the rest, and records each decision', async () => {
    const { project, ids } = await withProposals([HELPFUL, USELESS]);
    const run = await runLoop(project);
    expect(run).toMatchObject({
      status: 'finished',
      outcomes: ['applied', 'kept', 'refused'],
      project: { generation: 2, frozen: false },
    });
    const { items } = await project.get('/experiments');
    expect(items.map(({ purpose }: any) => purpose).toReversed()).toEqual([
      'screening',
      'validation',
      'monitor',
      'screening',
      'validation',
    ]);
    expect(items.at(-2).alpha).toBeLessThan(0.2);
    const { decisions } = await project.get('/audit');
    expect(decisions).toContainEqual(
      expect.objectContaining({
        actor: 'loop',
        outcome: 'refused',
        modificationId: ids[1],
        reason: expect.stringMatching(/\w+ \w+/),
      }),
    );
  });

  it('activates nothing in a dry run, and later acts on the same evidence', async () => {
    const { project } = await withProposals([HELPFUL]);
    expect(await runLoop(project, obedient, false)).toMatchObject({
      outcomes: ['would_apply'],
      project: { generation: 1 },
    });
    await runLoop(project);
    const validations = (await project.get('/experiments')).items.filter(
      ({ purpose }: any) => purpose === 'validation',
    );
    expect([validations.length, (await project.get('')).generation]).toEqual([1, 2]);
  });

  it.each([
    ['fewer than 10 tasks', { holdout: 9 }, obedient],
    ['rests on one task', {}, ((trial) => obedient(trial) && trial.taskId === 'holdout-0') as Play],
  ])('leaves a gain to the operator where it says "%s"', async (reason, tasks, play) => {
    const { project } = await withProposals([HELPFUL], {
      tasks,
      gate: { minEffect: 0.1, alpha: 0.3, windowAlpha: 0.5, maxTrials: 400 },
      loop: { screenTrials: 0 },
    });
    expect(await runLoop(project, play)).toMatchObject({
      decisions: [{ outcome: 'awaits_operator', reason: expect.stringContaining(reason) }],
      project: { generation: 1 },
    });
  });

  it('undoes all of a step that fails halfway', async () => {
    const { project, ids } = await withProposals([HELPFUL]);
    const { id } = await project.post(`/modifications/${ids[0]}/validate`);
    await playTrials(server.store, id, obedient);
    // The last write of an activation fails, after the modification's state has moved.
    const refusal = vi
      .spyOn(GenerationTable.prototype, 'create')
      .mockRejectedValueOnce(new ConflictError('Refused.'));
    const run = await runLoop(project);
    refusal.mockRestore();
    expect(run).toMatchObject({ status: 'failed', outcomes: ['stopped'], project: { generation: 1 } });
    expect((await project.get(`/modifications/${ids[0]}`)).state).toBe('validated');
    expect((await project.get(`/modifications/${ids[0]}`)).history.at(-1).action).toBe(
      'modification_validated',
    );
  });

  it('spares the holdout a change that looks worse on train', async () => {
    const { project } = await withProposals([HELPFUL]);
    const run = await runLoop(project, (trial) => !obedient(trial));
    expect(run.outcomes).toEqual(['screened_out']);
    expect((await project.get('/trials')).items.map(({ taskId }: any) => taskId)).not.toContain('holdout-0');
  });

  it('renews evidence from an older generation before it acts', async () => {
    const { project, ids } = await withProposals([
      HELPFUL,
      procedure('Twin in effect', 'The magic word matters.'),
    ]);
    expect((await runLoop(project, obedient, false)).outcomes).toEqual(['would_apply', 'would_apply']);
    expect((await runLoop(project)).outcomes).toEqual(['applied', 'kept', 'refused']);
    expect((await project.get(`/modifications/${ids[1]}`)).state).toBe('rejected');
  });

  it('starts by itself on a schedule, once', async () => {
    const { project } = await withProposals([], { loop: { everyHours: 24 } });
    await Promise.all([due(server.store), due(server.store)]);
    const { items } = await project.get('/loop/runs');
    expect(items).toMatchObject([{ startedBy: 'loop', applies: true, waitingOn: { step: 'observe' } }]);
    await playTrials(server.store, items[0].id, obedient);
    await due(server.store);
    const { latest, nextRunAt } = await project.get('/loop');
    expect(latest).toMatchObject({
      id: items[0].id,
      status: 'finished',
      decisions: [{ outcome: 'nothing_to_try' }],
    });
    expect(Date.parse(nextRunAt) - Date.parse(latest.endedAt)).toBe(24 * 3_600_000);
  });
});

describe('the monitor', () => {
  it('rolls back and freezes on a regression, and what it retired is not proposed again', async () => {
    const { project, ids } = await withProposals([HELPFUL]);
    const { digest } = await project.get('/harness');
    const run = await runLoop(project, (trial) => obedient(trial) !== trial.taskId.startsWith('probe'));
    expect(run).toMatchObject({
      outcomes: ['applied', 'rolled_back'],
      project: { generation: 3, frozenReason: expect.stringContaining('regressed') },
    });
    expect(await project.get('/harness')).toMatchObject({ digest, cause: 'rollback' });
    expect((await project.get(`/modifications/${ids[0]}`)).state).toBe('retired');
    const again = await project.call(
      'POST',
      '/modifications',
      procedure('Reworded', ` ${HELPFUL.payload.body}`),
      await server.tokenFor('proposer'),
    );
    expect(again.body).toMatchObject({ status: 409, detail: expect.stringContaining('retired') });
  });
});

describe('layers D and E', () => {
  it('D waits for a sign-off that showed it, and then for the veto period', async () => {
    const { project, ids } = await withProposals([LAYER_D], { loop: { vetoHours: 1 } });
    expect((await runLoop(project)).outcomes).toEqual(['held_for_audit']);
    expect((await project.get('/audit')).awaiting).toMatchObject([
      { waitsFor: 'sign_off', diff: expect.stringMatching(/^\+.*Say the magic word/m) },
    ]);
    await project.post('/audit/sign-offs', { modificationIds: [] });
    expect((await project.get('/audit')).awaiting[0].waitsFor).toBe('sign_off');
    await project.post('/audit/sign-offs', { modificationIds: ids });
    expect(await runLoop(project)).toMatchObject({
      outcomes: ['held_for_audit'],
      project: { generation: 1 },
    });
    expect((await project.get('/audit')).awaiting).toMatchObject([
      { waitsFor: 'veto_period', appliesAt: expect.any(String) },
    ]);
  });

  it('D is tried after what the loop applies itself, so that it can still be applied', async () => {
    const { project, ids } = await withProposals([LAYER_D, HELPFUL], { loop: { screenTrials: 0 } });
    expect((await runLoop(project, oneMoreHelps)).outcomes).toEqual(['applied', 'kept', 'held_for_audit']);
    expect((await project.call('POST', `/modifications/${ids[0]}/apply`)).status).toBeLessThan(300);
  });

  it.each([
    ['applies after that', false, 2],
    ['never applies once vetoed', true, 1],
  ])('D %s', async (_what, isVetoed, generation) => {
    const { project, ids } = await withProposals([LAYER_D], { loop: { vetoHours: 0 } });
    await runLoop(project);
    await project.post('/audit/sign-offs');
    if (isVetoed) await project.post(`/modifications/${ids[0]}/reject`, { reason: 'No' });
    expect((await runLoop(project)).project.generation).toBe(generation);
    if (isVetoed)
      expect(
        (await project.call('POST', '/modifications', LAYER_D, await server.tokenFor('proposer'))).status,
      ).toBe(409);
  });

  it('E is not tried before approval, and not applied by the loop even after it', async () => {
    const { project, ids } = await withProposals([LAYER_E]);
    const play: Play = ({ claim }) => claim.harness.payloads.length > 0;
    expect((await runLoop(project, play)).outcomes).toEqual(['awaits_operator']);
    expect((await project.get('/experiments')).items).toEqual([]);
    expect((await project.call('POST', `/modifications/${ids[0]}/validate`)).status).toBe(409);
    expect(
      (await project.call('POST', `/modifications/${ids[0]}/apply`, { override: true, reason: 'Now' }))
        .status,
    ).toBe(409);

    await project.post(`/modifications/${ids[0]}/approve`);
    expect(await runLoop(project, play)).toMatchObject({
      outcomes: ['awaits_operator'],
      project: { generation: 1 },
    });
    expect((await project.post(`/modifications/${ids[0]}/apply`)).state).toBe('active');
  });
});

describe('budgets of activations and prompt size', () => {
  const two = [procedure('One', 'First.'), procedure('Two', 'Second.')];

  it.each([
    ['activationsPerWindow', /window's budget of activations/],
    ['activationsPerAudit', /between audits/],
  ])('%s freezes the loop and says why', async (budget, why) => {
    const { project } = await withProposals(two, { budgets: { [budget]: 1 } });
    const run = await runLoop(project, oneMoreHelps);
    expect(run).toMatchObject({
      outcomes: ['applied', 'kept', 'stopped'],
      project: { generation: 2, frozenReason: expect.stringMatching(why) },
    });

    await project.post('/audit/sign-offs');
    await project.post('/unfreeze');
    expect((await runLoop(project, oneMoreHelps)).project.generation).toBe(
      budget === 'activationsPerAudit' ? 3 : 2,
    );
  });

  it('refuses a change that would make the prompt too large', async () => {
    const { project } = await withProposals([], { budgets: { promptChars: 100 } });
    expect(
      (await project.call('POST', '/modifications', procedure('Long', 'word '.repeat(50)))).body.detail,
    ).toContain('promptChars');
  });
});

describe('a freeze', () => {
  it('lets nothing activate and the loop start no trial, while a rollback works', async () => {
    const { project, ids } = await withProposals([HELPFUL, USELESS]);
    await project.post(`/modifications/${ids[1]}/apply`, {
      override: true,
      reason: 'To have something to undo',
    });
    await proveGraders(server.store, project);
    const proposer = await server.tokenFor('proposer');
    const autonomous = await project.post(`/modifications/${ids[0]}/validate`, {}, proposer);
    const run = await project.post('/loop/runs', { apply: true });
    const queued = [...(await due(server.store, run.id)), ...(await due(server.store, autonomous.id))];
    expect(queued).toHaveLength(4);

    await project.post('/freeze', { reason: 'Looking into it' });
    for (const { id } of queued)
      expect(await new ClaimService(server.store).claimTrial(id, LEASE)).toBeNull();
    expect(await due(server.store, autonomous.id)).toEqual([]);
    expect(await project.get(`/loop/runs/${run.id}`)).toMatchObject({ status: 'cancelled' });
    expect((await project.call('POST', '/loop/runs')).status).toBe(409);
    expect(
      (await project.call('POST', `/modifications/${ids[0]}/apply`, { override: true, reason: 'Still' }))
        .status,
    ).toBe(409);
    expect((await project.post('/rollback', { generation: 1, reason: 'Back' })).generation).toBe(3);

    await project.post('/unfreeze');
    expect(await due(server.store, autonomous.id)).toHaveLength(2);
  });
});

describe("the window's gate", () => {
  it.each([
    ['pass', obedient],
    ['fail', (trial) => !obedient(trial)],
  ] as [string, Play][])('says %s on trials that no decision has rested on', async (result, play) => {
    const { project } = await withProposals([HELPFUL]);
    expect((await project.get('/loop/gate')).result).toBe('needs_more_data');
    await runLoop(project);
    const { experiment } = await project.post('/loop/gate', { concurrency: 1 });
    const ran = await playTrials(server.store, experiment.id, play);
    const gate = await project.get('/loop/gate');
    expect(gate).toMatchObject({
      result,
      generations: { from: 1, to: 2 },
      experiment: { sharedTrials: 0, pairs: ran / 2 },
    });
    expect((await project.post('/loop/gate')).experiment.id).toBe(experiment.id);
  });
});
