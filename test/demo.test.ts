import { createInterface } from 'node:readline';
import { describe, expect, it } from 'vitest';
import { type Api, createApi, ok } from '#api/client/client';
import { advertised } from '../apps/cli/server/home.js';
import { pawl, spawnPawl } from './support/cli.js';
import { tempFolder } from './support/files.js';
import { IS_LONG } from './support/long.js';
import { STARTER_FINDINGS } from './support/starter.js';
import { DONE, simulatedAgent } from './support/model.js';

const KEY = 'a-key-that-could-spend';

function newPlace() {
  const cwd = tempFolder();
  return { cwd, env: { PAWL_HOME: cwd, ANTHROPIC_API_KEY: KEY, OPENAI_API_KEY: KEY } };
}

const demo = (...args: string[]) => pawl(newPlace(), 'demo', '--json', ...args);

/** As `npm start` runs it. `meanwhile` acts on the server once the demo has ended, and then Ctrl-C stops it. */
async function served(place: ReturnType<typeof newPlace>, meanwhile?: (api: Api) => Promise<void>) {
  const child = spawnPawl(place, 'demo', '--serve', '--port=0', '--json');
  try {
    for await (const line of createInterface(child.stderr)) if (line.includes('Ctrl-C')) break;
    child.stderr.resume();
    const { url, token } = (await advertised(place.cwd))!;
    await meanwhile?.(createApi(url, token));
  } finally {
    child.kill('SIGINT');
  }
  const { stdout, stderr } = await child;
  return { json: JSON.parse(stdout), stderr };
}

const outcomesOf = ({ decisions }: any): string[] => decisions.map(({ outcome }: any) => outcome);

const findingsOf = ({ rules }: any) =>
  Object.fromEntries(rules.rules.flatMap(({ check, finding }: any) => (check ? [[check, finding]] : [])));

describe('the demo', { timeout: 600_000 }, () => {
  const place = newPlace();

  it('finds what each rule does, mends the ignored one and applies a change, all simulated though a key is set', async () => {
    const { json, stderr } = await served(place);
    expect(findingsOf(json)).toEqual(STARTER_FINDINGS);
    expect(json.rules.rules.filter(({ check }: any) => !check).map(({ pinned }: any) => pinned)).toEqual([
      false,
      true,
      false,
    ]);
    expect(stderr).toMatch(
      /^Every result here is simulated[^]*\[simulated\][^]*TODO.* backfires [^]*\n2\. The loop/,
    );

    expect(outcomesOf(json)).toEqual(['applied', 'kept', 'screened_out', 'screened_out', 'held_for_audit']);
    expect(json.experiments).toContainEqual(
      expect.objectContaining({ purpose: 'validation', primary: 'check:changelog', verdict: 'improved' }),
    );
    expect(new Set(json.experiments.map(({ simulated }: any) => simulated))).toEqual(new Set([true]));
    expect(stderr).toMatch(/applied: .*\[simulated\]/);
  });

  it('opens as it was left after a restart, and can still run trials', async () => {
    const params = { path: { name: 'demo' } };
    await served(place, async (api) => {
      expect((await ok(api.GET('/projects'))).items).toMatchObject([{ name: 'demo', generation: 2 }]);
      const { awaiting } = await ok(api.GET('/projects/{name}/audit', { params }));
      expect(awaiting).toMatchObject([{ waitsFor: 'sign_off', isStale: false }]);
      const body = { description: 'Against none', baseline: { harness: [] }, candidate: {}, maxTrials: 4 };
      const { id } = await ok(api.POST('/projects/{name}/experiments', { params, body }));
      const read = () =>
        ok(api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...params.path, id } } }));
      await expect.poll(read, { timeout: 120_000 }).not.toMatchObject({ status: 'running' });
      expect(await read()).toMatchObject({
        status: 'finished',
        pairs: 2,
        simulated: true,
        health: { healthy: true },
      });
    });
  });

  if (IS_LONG)
    it('finds no effect and applies nothing when the model heeds no guidance', async () => {
      const { exitCode, json } = await demo('--ignore-guidance');
      expect(Object.values(findingsOf(json)).join()).not.toMatch(/works|backfires/);
      expect(outcomesOf(json)).toHaveLength(4);
      expect(outcomesOf(json).join()).not.toMatch(/applied|held_for_audit/);
      expect(exitCode).toBe(0);
    });

  if (IS_LONG)
    it('on a named model shows the estimate first, and stops at the cap', async () => {
      const { url, requests } = await simulatedAgent(() => DONE);
      const named = ['--provider', 'anthropic', '--model', 'priced', '--base-url', url];
      expect(await demo(...named, '--max-usd', '0.01')).toMatchObject({
        exitCode: 2,
        stderr: expect.stringMatching(/dearest is assumed\. --price/),
      });

      const { exitCode, json, stderr } = await demo(...named, '--price', '100,0', '--max-usd', '2');
      expect(stderr).toMatch(/^Estimate: about \d+ trials on priced[^]*The cap is \$2\.00/);
      expect(requests[0]!.headers['x-api-key']).toBe(KEY);
      expect(json).toMatchObject({ rules: { error: expect.stringContaining('$2.00') }, decisions: [] });
      expect(exitCode).toBe(2);
    });
});
