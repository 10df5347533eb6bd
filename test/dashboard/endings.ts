// An experiment for every way in which one can end, with its trials played by hand.
import type { SessionOutcome } from '#governance/workers/settle';
import { due, endingOf, type Outcome, paidFor, type Play, playTrials } from '../support/hand-worker.js';
import { procedure, projectFiles } from '../support/projects.js';
import type { TestProject, TestServer } from '../support/server.js';

/** It costs $0.0337, so that a sum of such costs needs rounding. */
const trial = (passed: boolean) => paidFor(passed, 0.0337);
const endedBy = (trialEnding: string) => ({ ...endingOf(false), trialEnding }) as SessionOutcome;

/** Each arm goes round its list of outcomes. */
function arms(baseline: Outcome[], candidate: Outcome[]): Play {
  const played = { baseline: 0, candidate: 0 };
  return ({ instructions }) =>
    instructions.includes('Change')
      ? candidate[played.candidate++ % candidate.length]!
      : baseline[played.baseline++ % baseline.length]!;
}

const [pass, fail] = [trial(true), trial(false)];
const failure = { type: 'artifact', artifact: 'hooks:Stop', status: 'failed', detail: 'lint: not found' };
const lacksItsHook = {
  ...endingOf({ objective_success: 1, harness_activation_failures: 1 }),
  report: { events: [{ index: 0, at: new Date(), event: failure }] },
} as Outcome;
const better = () => arms([fail, pass, fail, fail, fail, fail], [pass]);
const alike = () => arms([pass, pass, fail], [pass, pass, fail]);

export interface Ending {
  project: TestProject;
  id: string;
}

export async function everyEnding(server: TestServer): Promise<Record<string, Ending>> {
  // A lenient gate ends each in few trials.
  const gate = { alpha: 0.2, minEffect: 0.5, maxDrop: 0.5, tolerances: { tokens_per_task: null } };
  const newProject = (policy: object, agent?: object) =>
    server.project(
      projectFiles({ agent, policy: { gate, maxAttempts: 1, ...policy }, tasks: { holdout: 7, probe: 1 } }),
    );
  const apart = await newProject({ baselineMaxAgeHours: 0 });
  const sharing = await newProject({ loop: { monitorDrop: 0.5 } }, { kind: 'claude-code', model: 'none' });
  const endings: Record<string, Ending> = {};

  async function tryChange(name: string, play: Play, options: Record<string, any> = {}) {
    const { project = apart, metric, goal, limit, token, ...effort } = options;
    const change = await project.post(
      '/modifications',
      { ...procedure(name, `Change ${name}.`), metric, goal },
      token,
    );
    const { id } = await project.post(
      `/modifications/${change.id}/validate`,
      { concurrency: 2, ...effort },
      token,
    );
    await playTrials(server.store, id, play, limit);
    endings[name] = { project, id };
    return { id, modificationId: change.id };
  }

  await tryChange('improved', better());
  await tryChange('simulated', arms([paidFor(false, 0.0337, true)], [paidFor(true, 0.0337, true)]));
  await tryChange('no harm', alike(), { goal: 'no_harm' });
  await tryChange('no gain', alike());
  await tryChange('regressed', arms([pass], [fail]), { goal: 'no_harm' });
  await tryChange('tradeoff', arms([fail, pass, fail], [paidFor(true, 0.9)]));
  await tryChange('out of trials', alike(), { maxTrials: 4 });
  await tryChange('cut off', arms([pass], [endedBy('turn_limit')]));
  await tryChange('unreported', arms([true, true, false], [true]), { metric: 'cost_usd' });
  await tryChange('unhealthy', arms([pass], [pass, { kind: 'infrastructure', error: 'The disk failed.' }]), {
    maxTrials: 8,
  });
  await tryChange('broken', arms([endedBy('agent_error')], [endedBy('agent_error')]));
  await tryChange('over budget', better(), { maxUsd: 0.25, maxTrials: 100 });
  await tryChange('unaffordable', better(), { maxUsd: 0.1 });
  for (const [name, limit] of [
    ['cancelled', 7],
    ['cancelled at once', 0],
  ] as const) {
    const { id } = await tryChange(name, better(), { limit });
    await apart.post(`/experiments/${id}/cancel`, { reason: 'Too slow' });
  }
  const voided = await tryChange('void', better());
  await apart.post('/trials/void', { experimentId: voided.id, reason: 'The provider was degraded' });
  const short = await tryChange('superseded', alike(), { maxTrials: 4 });
  const longer = await apart.post(`/modifications/${short.modificationId}/validate`, { maxTrials: 6 });
  await playTrials(server.store, longer.id, alike());

  const candidate = { harness: [procedure('Compared', 'Change compared.').payload] };
  const { id } = await apart.post('/experiments', { description: 'comparison', candidate });
  await playTrials(server.store, id, better());
  endings.comparison = { project: apart, id };

  await tryChange('stale', better(), { project: sharing });
  await tryChange('shared baseline', better(), { project: sharing });
  const other = await sharing.post('/modifications', procedure('Other', 'Think hard.'));
  await sharing.post(`/modifications/${other.id}/apply`, { override: true, reason: 'Meanwhile' });
  const run = await sharing.post('/loop/runs', { apply: true, concurrency: 2 });
  await due(server.store, run.id);
  endings.monitor = { project: sharing, id: (await sharing.get(`/loop/runs/${run.id}`)).waitingOn.id };
  await playTrials(server.store, endings.monitor.id, () => pass);
  await sharing.post('/loop/stop');
  await tryChange('paused', better(), {
    project: sharing,
    limit: 4,
    token: await server.tokenFor('proposer'),
  });

  const hooks = { kind: 'agent_file', path: '.claude/settings.json', content: '{ "hooks": {} }' };
  const hooked = await sharing.post('/experiments', {
    description: 'undelivered',
    candidate: { harness: [hooks] },
    approved: true,
    concurrency: 2,
  });
  await playTrials(server.store, hooked.id, ({ claim }) =>
    claim.harness.payloads[0]!.kind === hooks.kind ? lacksItsHook : pass,
  );
  endings.undelivered = { project: sharing, id: hooked.id };

  await sharing.post('/freeze', { reason: 'To look' });
  return endings;
}
