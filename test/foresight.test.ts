import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { pawl } from './support/cli.js';
import { writeFiles } from './support/files.js';
import { DONE, isFirstTurn, simulatedAgent, SOLVE } from './support/model.js';
import { HELPFUL, projectFiles, USELESS } from './support/projects.js';
import { startServer, type TestServer } from './support/server.js';

let server: TestServer;
beforeAll(async () => {
  server = await startServer();
});

const prices = { sim: { input: 100, output: 0, cacheRead: 100, cacheWrite: 100 } };
const gate = { tolerances: { cost_usd: null, tokens_per_task: null, turns_per_task: null } };

/** Its agent solves a task only with the magic word, and a trial costs a few dimes. */
async function pricedProject(delayMs = 0) {
  const { agent } = await simulatedAgent(async (request) => {
    await sleep(delayMs);
    return isFirstTurn(request) && request.system.includes('magic word') ? SOLVE : DONE;
  });
  const project = await server.project(
    projectFiles({ agent, policy: { prices, gate }, tasks: { holdout: 2 } }),
  );
  writeFiles(project.folder, {
    'useless.json': JSON.stringify(USELESS),
    'helpful.json': JSON.stringify(HELPFUL),
  });
  return project;
}

describe('a budget that is unlikely to reach a verdict', () => {
  it('stops after the first pairs, or before any once the cost is known, and offers what it can pay for', async () => {
    const project = await pricedProject();
    const compare = (...args: string[]) =>
      pawl(project.place, 'compare', ...args, '--concurrency=1', '--json');
    const first = await compare('useless.json', '--max-usd', '3');
    expect(first).toMatchObject({ exitCode: 2, json: { verdict: null, trials: 4, maxUsd: 3 } });
    expect((await pawl(project.place, 'plan', '--max-usd', '3', '--runs', '50')).stdout).toContain(
      'unlikely within the budget',
    );

    await project.ended(`/batches/${(await project.post('/batches')).id}`);
    const refused = await compare('helpful.json', '--max-usd', '6');
    expect(refused).toMatchObject({
      exitCode: 2,
      json: { trials: 0, spentUsd: 0, modification: { state: 'proposed' } },
    });
    const [, offered] = /to (\d+) trials\. The full comparison needs a budget of \d+ USD/.exec(
      refused.json.error,
    )!;
    expect((await compare('helpful.json', '--max-trials', offered!, '--max-usd', '12')).json.verdict).toBe(
      'improved',
    );
  });

  it('goes on when the first pairs point to a gain that it can prove', async () => {
    const project = await pricedProject();
    expect((await project.compare(HELPFUL, { maxUsd: 8, concurrency: 1 })).verdict).toBe('improved');
  });
});

describe('a budget that runs out', () => {
  it('reports the interval so far, and all that was spent', async () => {
    const project = await pricedProject(200);
    const { exitCode, stdout } = await pawl(
      project.place,
      'compare',
      'useless.json',
      '--max-usd=3',
      '--max-trials=100',
    );
    const [{ usd }] = await server.sql(
      'SELECT sum(usd) AS usd FROM "LedgerEntry" JOIN "Project" p ON p.id = "projectId" WHERE p.name = $1',
      [project.name],
    );
    expect(exitCode).toBe(2);
    expect(stdout).toMatch(/budget of \$3\.00 is used up[^]*90% interval/);
    expect(stdout).toContain(`tokens, $${usd.toFixed(2)}`);
  });
});
