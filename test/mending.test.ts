import { expect, test } from 'vitest';
import { suggest } from '#agent/proposer/suggest';
import { NO_CHARGE } from '#core/money/budgets';
import { proposerOf } from '#core/proposer/model';
import { NO_TOTALS } from '#core/sessions/trace';
import { briefFor } from '#governance/proposer/brief';
import { fileProposals } from '#governance/proposer/filing';
import { ClaimService } from '#governance/workers/claim-service';
import { mend } from '#simulator/starter/mender';
import { due, endingOf, LEASE, type Play, playTrials } from './support/hand-worker.js';
import { simulatedAgent } from './support/model.js';
import { projectFiles } from './support/projects.js';
import { startServer } from './support/server.js';

const server = await startServer({ slots: 0 });
const model = await simulatedAgent(mend);
const RULE = 'Run `make lint` before you finish.';
const CHECK = { id: 'lint', rule: RULE, kind: 'command', run: 'make lint' };
const gate = { alpha: 0.3, maxDrop: 0.5, minCheckEffect: 0.5, tolerances: { cost_usd: null } };

/** Runs the loop with the real proposer, on the project's own model, and with trials that keep the check as `keeps` says. Null is a void replay. */
async function runLoop(keeps: (instructions: string) => boolean | null, search = {}) {
  const agent = { kind: 'claude-code', model: 'sim', version: '1.0.0', baseUrl: model.url, simulated: true };
  const files = projectFiles({ agent, policy: { gate, loop: { search: { repeat: 2, ...search } } } });
  const task = {
    prompt: 'Fix it.',
    split: 'train',
    session: crypto.randomUUID(),
    replay: { at: 1 },
    criteria: [CHECK],
  };
  const events = [
    { type: 'prompt', text: 'Fix it.' },
    { type: 'model_reply', text: 'Fixed, untested.', usage: null, simulated: false },
  ];
  const project = await server.project({
    ...files,
    'pawl.yaml': JSON.stringify({ ...JSON.parse(files['pawl.yaml'] as string), initial: 'HEAD' }),
    'CLAUDE.md': `# Rules\n\n- Be brief.\n- ${RULE}\n`,
    'suite/checks.yaml': JSON.stringify([CHECK]),
    'suite/mistake/task.yaml': JSON.stringify(task),
    'suite/mistake/workspace/a.txt': '',
    'suite/mistake/recorded/session.json': JSON.stringify({ agent: 'claude-code', events }),
  });
  const play: Play = ({ instructions, claim }) => {
    const answer = keeps(instructions);
    const kept = Number(answer);
    const voidReason = answer === null ? 'A step went otherwise.' : undefined;
    if (!claim.task.spec.replay) return { objective_success: 1, 'check:lint': kept };
    const ending = endingOf(kept === 1) as any;
    const criteria = [{ id: 'lint', passed: kept === 1, output: 'Did not run `make lint`.' }];
    const friction = { signals: { objective_success: { count: kept, events: [] } }, artifacts: {} };
    return { ...ending, result: { ...ending.result, criteria, voidReason }, friction };
  };
  model.requests.length = 0;
  const work = new ClaimService(server.store);
  const { id } = await project.post('/loop/runs', { concurrency: 1 });
  for (;;) {
    await due(server.store, id);
    const { waitingOn, decisions } = await project.get(`/loop/runs/${id}`);
    if (!waitingOn)
      return {
        project,
        outcomes: decisions.map(
          ({ outcome, description }: any) => `${outcome}: ${description?.split(': ')[1]}`,
        ),
      };
    if (waitingOn.step !== 'propose') {
      await playTrials(server.store, waitingOn.id, play);
      continue;
    }
    const claim = (await work.claimSession(waitingOn.id, LEASE))!;
    const meter = { reserve: async () => ({ settle: () => undefined }) };
    const options = {
      model: proposerOf(claim.conditions),
      env: {},
      prices: {},
      meter,
      emit() {},
      signal: new AbortController().signal,
    };
    const { proposals } = await suggest(await briefFor(server.store, claim.project), options);
    const result = await fileProposals(server.store, claim.project, claim.sessionId, proposals);
    await work.finish(claim, { events: [], totals: NO_TOTALS }, NO_CHARGE, { kind: 'worked', result });
  }
}

test('the proposer learns from failed replays, only its best edit meets the gate, and the audit keeps its record', async () => {
  const { project, outcomes } = await runLoop((instructions) => instructions.includes('IMPORTANT'));
  expect(outcomes).toEqual([
    'screened_out: with a reason',
    'screened_out: to the top',
    'awaits_operator: stressed',
  ]);
  expect(
    model.requests.map(({ messages }) => /Fixed, untested.*Reviewers look.*/.test(messages[0]!.text)),
  ).toEqual([false, true]);
  expect(model.requests[1]!.messages[0]!.text).toContain(
    '"replaysKept":"0 of 2","failures":[{"why":"Did not run `make lint`."',
  );
  expect((await project.get('/experiments')).items).toMatchObject([
    { purpose: 'validation', primary: 'check:lint', verdict: 'improved' },
  ]);
  const { proposer } = await project.get('/audit');
  expect(proposer).toMatchObject({ screened: { right: 1, of: 3 }, gated: { right: 1, of: 1 } });
  expect(proposer.predictions[0]).toMatchObject({
    metric: 'check:lint',
    screening: { on: 'replays', before: 0, after: 1 },
  });
});

test('the search goes on while each edit fails a replay, however few of the live harness’s were scored', async () => {
  const first = [null, false, true, false, true, false];
  await runLoop((instructions) => (first.length > 0 ? first.shift()! : instructions.includes('IMPORTANT')));
  expect(model.requests).toHaveLength(2);
});

test.for([
  ['no edit helps', () => false, 2],
  ['the live harness keeps the check already', () => true, 0],
] as const)('nothing reaches the gate when %s', async ([, keeps, edits]) => {
  const { project } = await runLoop(keeps, { rounds: 1 });
  expect((await project.get('/modifications?state=rejected')).items).toHaveLength(edits);
  expect((await project.get('/experiments')).items).toEqual([]);
});
