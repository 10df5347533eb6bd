import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { allPages, ok } from '#api/client/client';
import type { BuiltinAgentConfig, Provider } from '#core/agents/config';
import { CONTROL_MODEL, SIMULATED_MODEL, simulatedAgent } from '#core/agents/simulated';
import { InvalidInputError } from '#core/errors';
import { formatUsd } from '#core/format';
import { parseFields } from '#core/issues';
import { costOf, type Prices } from '#core/money/prices';
import { registrationSchema } from '#core/projects/project';
import { loadSuite } from '#formats/suite';
import { canAsk, confirm, note } from './output/terminal.js';
import { register, type Scope } from './project.js';
import type { Connection } from './server/connect.js';
import { STARTER_SUITE } from './starter-suite.js';

/** Sized for large effects, so that the whole loop takes about 150 trials. */
const POLICY = {
  gate: { minEffect: 0.3, maxDrop: 0.35 },
  loop: { candidates: 2, screenTrials: 6, monitorDrop: 0.35 },
};
/** What a real model is assumed to use on a starter task, for the estimate. */
const ASSUMED_TOKENS = {
  inputTokens: 3000,
  outputTokens: 2000,
  cacheReadTokens: 40_000,
  cacheWriteTokens: 8000,
};
/** The test of rules, then two candidates, each screened, validated and monitored. */
const ASSUMED_EXPERIMENTS = 4;

export interface ModelOptions {
  provider?: Provider;
  model?: string;
  baseUrl?: string;
  price?: Prices[string];
  maxUsd: number;
  ignoreGuidance?: boolean;
}

export interface DemoModel {
  agent: BuiltinAgentConfig;
  policy: object;
}

/** The simulator, unless a provider and a model are both named. No key in the environment changes that. */
export function demoModel({
  provider,
  model,
  baseUrl,
  price,
  maxUsd,
  ignoreGuidance,
}: ModelOptions): DemoModel {
  if (!provider && !model) {
    const agent = simulatedAgent(ignoreGuidance ? CONTROL_MODEL : SIMULATED_MODEL);
    return { agent, policy: { prices: { [agent.model]: 0 } } };
  }
  if (!provider || !model) throw new InvalidInputError('A real model needs both --provider and --model.');
  const prices = price ? { [model]: price } : {};
  const agent = { kind: 'builtin', provider, model, baseUrl } as const;
  return { agent, policy: { prices, budgets: { window: { usd: maxUsd } } } };
}

/** The latest project that the demo made for this agent. */
export async function findDemo(connection: Connection, { agent }: DemoModel): Promise<Scope | undefined> {
  const projects = await allPages((query) => ok(connection.api.GET('/projects', { params: { query } })));
  const [latest] = projects
    .filter(
      ({ name, checkout, agent: own }) =>
        /^demo(-\d+)?$/.test(name) && !checkout && isDeepStrictEqual(own, agent),
    )
    .toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
  return latest && { ...connection, path: { name: latest.name } };
}

/** Makes a new project, since the record of an earlier run can't be erased. */
export async function registerDemo(
  connection: Connection,
  { agent, policy }: DemoModel,
  stem = 'demo',
): Promise<Scope> {
  const { api } = connection;
  let name = stem;
  for (let run = 2; (await api.GET('/projects/{name}', { params: { path: { name } } })).response.ok; run++)
    name = `${stem}-${run}`;
  const { tasks, checks, blobs } = await loadSuite(STARTER_SUITE, STARTER_SUITE);
  const body = await readFile(join(STARTER_SUITE, 'instructions.md'), 'utf8');
  const registration = parseFields(registrationSchema, {
    agent,
    tasks,
    checks,
    initial: [{ description: 'The starter rules', payload: { kind: 'system_prompt', body } }],
    policy: { ...POLICY, ...policy, loop: POLICY.loop },
  });
  await register(api, { name, blobs, registration });
  return { ...connection, path: { name } };
}

/** Shows what a real model is likely to cost. On a terminal, it also asks. */
export async function agreeToSpend({ api, path }: Scope, agent: BuiltinAgentConfig): Promise<boolean> {
  const { model } = agent;
  const { priceOf } = await import('#core/money/price-list');
  const { policy, assumedPrice } = await ok(api.GET('/projects/{name}', { params: { path } }));
  const plan = await ok(
    api.POST('/projects/{name}/plan', { params: { path }, body: { runs: 200, sizes: [1] } }),
  );
  const trials = Math.round(plan.meanTrials * ASSUMED_EXPERIMENTS);
  const each = costOf(ASSUMED_TOKENS, priceOf(agent, policy.prices));
  note(
    ...(assumedPrice
      ? [`The price of ${model} is unknown, so the dearest is assumed. --price INPUT,OUTPUT sets it.`]
      : []),
    `Estimate: about ${trials} trials on ${model}, or ${formatUsd(trials * each)} if one costs ${formatUsd(each)}, which is a guess.`,
    `The cap is ${formatUsd(policy.budgets.window.usd)}: the loop stops and freezes there. --max-usd sets it.`,
  );
  return !canAsk() || confirm('Spend that?');
}
