import { ok, type Schemas } from '#api/client/client';
import type { paths } from '#api/client/schema';
import { formatCount, formatRate, formatShare, formatUsd, shortId } from '#core/format';
import { standardMetricSchema } from '#core/gate/metrics';
import { isFavourable } from '#core/harness/lifecycle';
import type { Result } from './command.js';
import { experimentLines, experimentStatus, nextSteps, warningLines } from './output/experiment.js';
import { extremesIn } from './output/extremes.js';
import { follow, patiently, pause } from './output/progress.js';
import { type Line, note } from './output/terminal.js';
import type { Scope } from './project.js';
import { interrupted } from './server/interrupt.js';

const ESTIMATE_RUNS = 200;
const SETTLING_MS = 30_000;

export interface Effort {
  concurrency: number;
  maxTrials?: number;
  maxUsd?: number;
}

export type BatchRequest =
  paths['/projects/{name}/batches']['post']['requestBody']['content']['application/json'];

/** Says what it is likely to cost, starts or resumes the experiment, and follows it to its end. */
export async function runExperiment(
  scope: Scope,
  modification: Schemas['Modification'],
  { concurrency, maxTrials, maxUsd }: Partial<Effort>,
): Promise<Schemas['Experiment']> {
  const { api, path } = scope;
  if (modification.state === 'proposed' && !modification.experimentId && !modification.awaitsApproval) {
    note(...(await estimate(scope, modification)));
  }
  const started = await ok(
    api.POST('/projects/{name}/modifications/{id}/validate', {
      params: { path: { ...path, id: modification.id } },
      body: { concurrency, maxTrials, maxUsd },
    }),
  );
  if (started.modification && started.modification.id !== modification.id) {
    note(
      `Modification ${shortId(started.modification.id)} asked the same, so its evidence stands for this one.`,
    );
  }
  return followExperiment(scope, started);
}

/** Follows an experiment that was just asked for to its end. */
export async function followExperiment(
  scope: Scope,
  started: Schemas['Experiment'],
): Promise<Schemas['Experiment']> {
  const { api, path } = scope;
  const read = (): Promise<Schemas['Experiment']> =>
    ok(api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...path, id: started.id } } }));
  if (started.status !== 'running') {
    if (started.status === 'finished')
      note('This was judged before, against the same harness, holdout and agent. No trial was run.');
    return started;
  }
  note(
    ...warningLines(started.warnings),
    ...(started.graderCheckId
      ? ['First, a check that the graders work. It costs nothing, and is done once for each task.']
      : []),
    ...(started.trials > 0 ? [`Going on from ${formatCount(started.trials, 'trial')}.`] : []),
  );
  await watch(scope, started.id, () =>
    scope.working(started.id, started.concurrency, () => follow(scope, read, experimentStatus)),
  );
  // The trials that were cut short have yet to report what they spent.
  for (const deadline = Date.now() + SETTLING_MS; ; await pause()) {
    const ended = await patiently(read);
    if (ended.isSettling && Date.now() < deadline) continue;
    note(...warningLines(ended.warnings.slice(started.warnings.length)), ...(await extremesIn(scope, ended)));
    return ended;
  }
}

/** Follows a test of rules to its end, and gives its findings. */
export async function followRuleTest(
  scope: Scope,
  started: Schemas['Experiment'],
): Promise<Schemas['RuleTest']> {
  const { api, path } = scope;
  const { id } = await followExperiment(scope, started);
  return ok(api.GET('/projects/{name}/rules/tests/{id}', { params: { path: { ...path, id } } }));
}

export function experimentResult(experiment: Schemas['Experiment']): Result {
  return {
    json: experiment,
    lines: [...experimentLines(experiment), ...nextSteps(experiment)],
    isNegative: !isFavourable(experiment.verdict),
    isError: experiment.status !== 'finished',
  };
}

export async function runBatch(
  scope: Scope,
  body: BatchRequest,
): Promise<Schemas['Batch'] & Schemas['BatchOutcomes']> {
  const { api, path } = scope;
  const { id, concurrency } = await ok(api.POST('/projects/{name}/batches', { params: { path }, body }));
  const params = { path: { ...path, id } };
  const read = (): Promise<Schemas['Batch']> => ok(api.GET('/projects/{name}/batches/{id}', { params }));
  const followBatch = (): Promise<Schemas['Batch']> =>
    follow(scope, read, ({ status, purpose, trials, planned, passed, simulated }) => ({
      isDone: status !== 'running',
      share: trials / planned,
      text: `${trials} of ${formatCount(planned, 'trial')}${purpose === 'check' ? '' : `, ${passed} passed`}${simulated ? ', simulated' : ''}`,
    }));
  try {
    const batch = await scope.working(id, concurrency, followBatch);
    return { ...batch, ...(await ok(api.GET('/projects/{name}/batches/{id}/outcomes', { params }))) };
  } finally {
    // Nothing resumes a batch, so one left running would surprise the next server with its cost.
    if (interrupted.aborted)
      await api.POST('/projects/{name}/batches/{id}/cancel', {
        params,
        body: { reason: 'Its command was interrupted.' },
      });
  }
}

async function watch(scope: Scope, id: string, wait: () => Promise<unknown>): Promise<void> {
  try {
    await wait();
  } finally {
    if (interrupted.aborted) {
      const state = scope.isOwn
        ? 'Nothing is lost: run the command again to resume.'
        : 'It goes on on the server; run the command again to follow it.';
      note(`Interrupted. ${state} To end it: pawl experiment cancel ${shortId(id)}`);
    }
  }
}

async function estimate(
  { api, path }: Scope,
  { metric, goal, layer }: Schemas['Modification'],
): Promise<Line[]> {
  const primary = standardMetricSchema.safeParse(metric).data;
  // A plan simulates only the search for a gain in a standard metric.
  if (!primary || goal !== 'gain') return [];
  const { data: plan } = await api.POST('/projects/{name}/plan', {
    params: { path },
    body: { runs: ESTIMATE_RUNS, sizes: [0, 1], primary, layer },
  });
  // If no plan can be made, starting the experiment gives the clearer error.
  if (!plan) return [];
  const cost = ({ meanTrials, meanCostUsd }: Schemas['ProjectPlan']['effects'][number]): string =>
    `about ${formatCount(Math.round(meanTrials), 'trial')}${meanCostUsd === null ? '' : ` (${formatUsd(meanCostUsd)})`}`;
  const useless = plan.effects.find(({ effect, ratio }) => effect === 0 && (ratio ?? 1) === 1);
  const gain =
    plan.ratio === null
      ? `a gain of ${(plan.effect * 100).toFixed(0)} points`
      : `a saving of ${formatShare(1 - plan.ratio)}`;
  const basis =
    plan.pastTrials > 0
      ? `from ${formatCount(plan.pastTrials, 'past trial')}`
      : 'with no past trials to go by';
  return [
    `Estimate, ${basis}: ${useless ? `${cost(useless)} if the change does nothing; ` : ''}${cost(plan)} for ${gain}, found ${formatRate(plan.admitted)} of the time. Larger effects take fewer.`,
  ];
}
