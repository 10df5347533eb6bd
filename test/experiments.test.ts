import { beforeAll, describe, expect, it } from 'vitest';
import { NO_CHARGE } from '#core/money/budgets';
import { NO_TOTALS } from '#core/sessions/trace';
import { ClaimService } from '#governance/workers/claim-service';
import { pawl } from './support/cli.js';
import { type Files, writeFiles } from './support/files.js';
import {
  due,
  endingOf,
  LEASE,
  obedient,
  type Play,
  playTrials,
  proveGraders,
} from './support/hand-worker.js';
import { HELPFUL, procedure, projectFiles, taskFiles, USELESS } from './support/projects.js';
import { startServer, type TestProject, type TestServer } from './support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startServer({ slots: 0 });
});

const newProject = (policy: object = {}) => server.project(projectFiles({ policy }));

async function start(project: TestProject, proposal: object, effort: object = {}, token?: string) {
  const { id } = await project.post('/modifications', proposal, token);
  return project.post(`/modifications/${id}/validate`, { concurrency: 1, ...effort }, token);
}

/** `ran` is how many trials the agent was given this time. */
async function compare(project: TestProject, proposal: object, play: Play = obedient, effort: object = {}) {
  const { id } = await start(project, proposal, effort);
  const ran = await playTrials(server.store, id, play);
  return { ...(await project.get(`/experiments/${id}`)), ran };
}

async function edit(project: TestProject, files: Files) {
  writeFiles(project.folder, files);
  await project.sync();
}

const pairsOf = async (project: TestProject, { id }: { id: string }): Promise<any[]> =>
  (await project.get(`/experiments/${id}/pairs?limit=1000`)).items;
const OUTAGE = { kind: 'infrastructure', error: 'The provider is down.' } as const;

describe('no second chances', () => {
  it('gives the earlier verdict to the same payload, whatever its spacing', async () => {
    const project = await newProject();
    const first = await compare(project, USELESS);
    expect(first).toMatchObject({ verdict: 'no_gain', modification: { state: 'rejected' } });
    for (const again of [USELESS, procedure('Useless', ' Think\n   hard. ')]) {
      expect(await compare(project, again, () => true)).toMatchObject({
        id: first.id,
        verdict: 'no_gain',
        ran: 0,
      });
    }
    await edit(
      project,
      projectFiles({
        name: project.name,
        policy: { gate: { alpha: 0.01, minEffect: 0.6 } },
        tasks: { train: 1 },
      }),
    );
    expect(await compare(project, USELESS)).toMatchObject({ id: first.id, ran: 0 });
  });

  it('lets only the wording that was tried be applied on a good verdict', async () => {
    const project = await newProject();
    const first = await compare(project, HELPFUL);
    const copy = await project.post('/modifications', procedure('Helpful', 'Say  the magic word.'));
    expect(await project.post(`/modifications/${copy.id}/validate`)).toMatchObject({
      id: first.id,
      verdict: 'improved',
    });
    expect((await project.call('POST', `/modifications/${copy.id}/apply`)).status).toBe(409);
  });

  it('asks anew once the holdout or the agent has changed', async () => {
    const project = await newProject({ gate: { minEffect: 0.5 } });
    await compare(project, USELESS);
    await edit(project, taskFiles('another'));
    expect((await compare(project, USELESS)).ran).toBeGreaterThan(0);
  });

  it('goes on from the same pairs after a cancellation, and after an extension', async () => {
    const project = await newProject({ gate: { maxTrials: 6 } });
    const cancelled = await start(project, HELPFUL);
    await playTrials(server.store, cancelled.id, obedient, 4);
    await project.post(`/experiments/${cancelled.id}/cancel`);
    const short = await compare(project, HELPFUL);
    expect(short).toMatchObject({
      verdict: 'inconclusive',
      continuesId: cancelled.id,
      pairs: 3,
      trials: 6,
      ran: 2,
      modification: { state: 'proposed' },
    });
    expect(await compare(project, HELPFUL)).toMatchObject({ id: short.id, ran: 0 });

    const extended = await compare(project, HELPFUL, obedient, { maxTrials: 100 });
    expect(extended).toMatchObject({ verdict: 'improved', trials: 6 + extended.ran });
    expect((await pairsOf(project, extended)).slice(0, 3)).toEqual(await pairsOf(project, short));
  });

  it('keeps its extended limit and its concurrency when it is resumed', async () => {
    const project = await newProject();
    const { id, modification } = await start(project, HELPFUL, { maxTrials: 5000, concurrency: 7 });
    await project.post(`/experiments/${id}/cancel`, {});
    expect(await project.post(`/modifications/${modification.id}/validate`, {})).toMatchObject({
      continuesId: id,
      maxTrials: 5000,
      concurrency: 7,
    });
  });

  it("shares one error budget among a window's autonomous candidates", async () => {
    const project = await newProject();
    const proposer = await server.tokenFor('proposer');
    const alphas = [];
    for (let at = 0; at < 12; at++)
      alphas.push((await start(project, procedure(`Idea ${at}`, `Try ${at}.`), {}, proposer)).alpha);
    expect(alphas).toEqual(alphas.toSorted((a, b) => b - a));
    expect(alphas.reduce((sum, alpha) => sum + alpha)).toBeLessThan(0.1);
    expect((await start(project, HELPFUL)).alpha).toBe(0.05);
  });
});

describe('evidence', () => {
  it.each([
    ['policy', (name: string) => projectFiles({ name, policy: { gate: { alpha: 0.1 } } }), true],
    ['suite', () => taskFiles('more', 'train'), true],
    ['suite', () => taskFiles('more', 'holdout'), false],
    ['agent', (name: string) => projectFiles({ name, agent: { kind: 'command', run: 'another' } }), false],
  ])(
    'goes stale with the %s, and is renewed for no more trials than it needs',
    async (what, filesFor, isFree) => {
      const project = await newProject();
      const { modification } = await compare(project, HELPFUL);
      await edit(project, filesFor(project.name));
      expect((await project.call('POST', `/modifications/${modification.id}/apply`)).body).toMatchObject({
        status: 409,
        detail: expect.stringContaining(`the ${what} changed`),
      });
      expect((await compare(project, HELPFUL)).ran === 0).toBe(isFree);
      expect((await project.post(`/modifications/${modification.id}/apply`)).state).toBe('active');
    },
  );

  it('can be overridden with a reason, and the record says so', async () => {
    const project = await newProject();
    const { id } = await project.post('/modifications', USELESS);
    expect((await project.call('POST', `/modifications/${id}/apply`, { override: true })).status).toBe(422);
    await project.post(`/modifications/${id}/apply`, { override: true, reason: 'Policy demands it' });
    expect((await project.get(`/modifications/${id}`)).history.at(-1)).toMatchObject({
      action: 'modification_overridden',
      reason: 'Policy demands it',
    });
    expect((await project.get('/audit')).anomalies).toContainEqual({
      code: 'override',
      message: expect.stringContaining('Policy demands it'),
    });
  });
});

describe('baseline trials', () => {
  it('are shared among candidates, also while they are still running', async () => {
    const project = await newProject({ gate: { minEffect: 0.3 } });
    await proveGraders(server.store, project);
    const [first, second] = [
      await start(project, USELESS),
      await start(project, procedure('Also useless', 'Be calm.')),
    ];
    const [[mine], [theirs]] = [await pairsOf(project, first), await pairsOf(project, second)];
    expect(theirs.baseline.id).toBe(mine.baseline.id);
    await project.post(`/experiments/${first.id}/cancel`);
    await playTrials(server.store, second.id, obedient);
    const { pairs } = await project.get(`/experiments/${second.id}`);

    const third = await compare(project, procedure('Useless too', 'Be kind.'));
    expect(third).toMatchObject({
      verdict: 'no_gain',
      pairs,
      sharedTrials: pairs,
      trials: pairs,
      ran: pairs,
    });
    expect(new Set((await pairsOf(project, third)).map(({ baseline }) => baseline.id)).size).toBe(pairs);
  });

  it('are not shared once they are old', async () => {
    const project = await newProject({ baselineMaxAgeHours: 0, gate: { minEffect: 0.5 } });
    await compare(project, USELESS);
    expect((await compare(project, HELPFUL)).sharedTrials).toBe(0);
  });

  it("never include a winner's own admission trials", async () => {
    const project = await newProject({ gate: { minEffect: 0.5 } });
    const winner = await compare(project, HELPFUL);
    await project.post(`/modifications/${winner.modification.id}/apply`);
    const next = await compare(project, USELESS);
    expect(next).toMatchObject({
      baselineDigest: winner.candidateDigest,
      sharedTrials: 0,
      ran: 2 * next.pairs,
    });
  });

  it('run first in about half of the pairs', async () => {
    const project = await newProject();
    const { id } = await start(project, HELPFUL, { concurrency: 200 });
    await playTrials(server.store, id, obedient, 2);
    const [{ first }] = await server.sql(
      `SELECT avg((b.sequence < c.sequence)::int)::float AS first FROM "Pair" p
       JOIN "Trial" b ON b.id = p."baselineId" JOIN "Trial" c ON c.id = p."candidateId" WHERE p."experimentId" = $1`,
      [id],
    );
    expect(Math.abs(first - 0.5)).toBeLessThan(0.25);
  });
});

describe('accounting', () => {
  it('counts no pair before those scheduled ahead of it, and takes one result for a trial', async () => {
    const project = await newProject();
    const { id } = await start(project, HELPFUL, { concurrency: 8 });
    const work = new ClaimService(server.store);
    await playTrials(server.store, id, obedient, 2);
    const slowId = (await pairsOf(project, { id }))[1].baseline.id;
    const slow = (await work.claimTrial(slowId, LEASE))!;
    expect(await work.claimTrial(slowId, LEASE)).toBeNull();
    expect(await playTrials(server.store, id, obedient)).toBeGreaterThan(20);
    expect(await project.get(`/experiments/${id}`)).toMatchObject({ status: 'running', pairs: 1 });

    for (const passed of [false, true])
      await work.finish(slow, { events: [], totals: NO_TOTALS }, NO_CHARGE, endingOf(passed));
    expect(await project.get(`/experiments/${id}`)).toMatchObject({
      verdict: 'improved',
      metrics: { objective_success: { baseline: 0 } },
    });
  });

  it('retries a lost worker, refuses its late result, and keeps both attempts', async () => {
    const project = await newProject();
    await proveGraders(server.store, project);
    const { id } = await project.post('/batches', { tasks: ['holdout-0'] });
    const work = new ClaimService(server.store);
    const [job] = await due(server.store, id);
    const lost = (await work.claimTrial(job!.id, { ...LEASE, seconds: -1 }))!;
    await work.reclaimExpired();
    await work.finish(lost, { events: [], totals: NO_TOTALS }, NO_CHARGE, endingOf(true));
    await playTrials(server.store, id, () => false);
    expect(await project.get(`/trials/${job!.id}`)).toMatchObject({
      passed: false,
      sessions: [{ status: 'failed', error: expect.stringContaining('lost') }, { status: 'finished' }],
    });
  });

  it('scores no outage', async () => {
    const project = await newProject();
    const failed = new Set();
    const experiment = await compare(project, HELPFUL, (trial) => {
      const isFirstTry = failed.size < 3 && obedient(trial) && !failed.has(trial.taskId);
      return isFirstTry ? failed.add(trial.taskId) && OUTAGE : obedient(trial);
    });
    expect(experiment).toMatchObject({
      verdict: 'improved',
      ran: experiment.trials + failed.size,
      metrics: { objective_success: { candidate: 1 } },
    });
  });

  it('admits nothing while one arm goes missing, and tries what was lost when asked again', async () => {
    const project = await newProject({ maxAttempts: 1, gate: { maxTrials: 60 } });
    let candidates = 0;
    const unhealthy = await compare(project, HELPFUL, (trial) =>
      obedient(trial) && candidates++ % 2 === 0 ? OUTAGE : obedient(trial),
    );
    expect(unhealthy).toMatchObject({
      verdict: 'inconclusive',
      health: { healthy: false },
      modification: { state: 'proposed' },
    });
    expect(await compare(project, HELPFUL)).toMatchObject({
      verdict: 'improved',
      continuesId: unhealthy.id,
      health: { missingPairs: 0 },
    });
  });

  it('fails at once on a fault that no retry can mend', async () => {
    const project = await newProject();
    const experiment = await compare(project, HELPFUL, () => ({
      kind: 'configuration',
      error: 'Set the key.',
    }));
    expect(experiment).toMatchObject({
      status: 'failed',
      verdict: null,
      error: 'Set the key.',
      ran: 1,
      modification: { state: 'proposed' },
    });
  });
});

describe('several metrics', () => {
  it('call a gain at many times the cost a tradeoff, which joins the frontier and is not applied by itself', async () => {
    const project = await newProject({ budgets: { validation: { usd: 1e5 }, window: { usd: 1e5 } } });
    const costs = { dear: 20, dearer: 40 };
    let baselines = 0;
    const play: Play = ({ instructions }) => {
      const cost = Object.entries(costs).find(([word]) => instructions.includes(`${word}.`))?.[1];
      return cost
        ? { objective_success: 1, cost_usd: cost }
        : { objective_success: baselines++ % 2 ? 1 : 0, cost_usd: 1 };
    };
    const dear = await compare(project, procedure('Dear', 'Be dear.'), play);
    const dearer = await compare(project, procedure('Dearer', 'Be dearer.'), play);
    expect([dear.verdict, dearer.verdict]).toEqual(['tradeoff', 'tradeoff']);
    expect((await project.call('POST', `/modifications/${dear.modification.id}/apply`)).status).toBe(409);
    const { points } = await project.get('/frontier');
    const onFrontier = Object.fromEntries(
      points.map((point: any) => [point.experiment?.id ?? 'live', point.onFrontier]),
    );
    expect(onFrontier).toEqual({ live: true, [dear.id]: true, [dearer.id]: false });
  });

  it("plan from the project's own past trials and their cost", async () => {
    const project = await newProject();
    await playTrials(server.store, (await project.post('/batches', { repeat: 4 })).id, () => ({
      objective_success: 1,
      cost_usd: 0.5,
    }));
    const plan = await project.post('/plan', { runs: 50 });
    expect(plan).toMatchObject({ pastTrials: 12, meanCostUsd: expect.closeTo(plan.meanTrials / 2) });
    expect((await start(project, HELPFUL)).warnings.map(({ code }: any) => code)).toEqual([
      'small_holdout',
      'saturated_holdout',
    ]);
  });
});

describe('what an operator is told first', () => {
  it('names what a title replaces, previews a revert, and takes a short id in a removal', async () => {
    const project = await newProject();
    const ids: string[] = [];
    for (const body of ['Old words.', 'New words.']) {
      const { id } = await project.post('/modifications', procedure('Same', body));
      expect((await project.get(`/modifications/${id}`)).replaces.map((old: any) => old.id)).toEqual(ids);
      await project.post(`/modifications/${id}/apply`, { override: true, reason: 'Why' });
      ids.push(id);
    }
    const { diff } = await project.get(`/modifications/${ids[1]}/revert`);
    expect(diff).toMatch(/^-.*New words[^]*^\+.*Old words/m);
    expect((await pawl(project.place, 'modification', 'revert', ids[1]!, '--dry-run')).stdout).toContain(
      diff.trimEnd(),
    );
    const payload = { kind: 'removal', modification: ids[1]!.slice(0, 8) };
    expect((await project.post('/modifications', { description: 'Out', payload })).payload.modification).toBe(
      ids[1],
    );
    await project.post(`/modifications/${ids[1]}/revert`, {});
    expect((await project.get('/harness/diff?from=3&to=4')).diff).toBe(diff);
  });

  it("gives a batch's cost, once a trial has reported one", async () => {
    const project = await newProject();
    expect(await project.get('/batches/estimate')).toEqual({ trials: 3, usd: null });
    const { id } = await project.post('/batches', { tasks: ['holdout-0'] });
    await playTrials(server.store, id, () => ({ objective_success: 1, cost_usd: 0.5 }));
    expect(await project.get('/batches/estimate?split=holdout')).toEqual({ trials: 3, usd: 1.5 });
  });
});
