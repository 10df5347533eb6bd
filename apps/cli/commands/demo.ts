import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { ok } from '#api/client/client';
import { PACKAGE_ROOT } from '#core/package-root';
import { policySchema } from '#core/policy';
import { readModificationFile } from '#formats/modification-file';
import { loadSuite } from '#formats/suite';
import { act, type Options, report, type Result, wholeNumber } from '../command.js';
import { experimentLines } from '../output/experiment.js';
import { bold, type Line, note, print } from '../output/terminal.js';
import { register, type Scope, withServer } from '../project.js';
import { type Connection, runningServer } from '../server/connect.js';
import { DEFAULT_SLOTS, runUntilInterrupted, startService } from '../server/service.js';
import { compare } from './compare.js';
import { decide } from './modification.js';
import { signInLink, withPlatform } from './serve.js';

const SUITE = fileURLToPath(new URL('eval-suites/starter', PACKAGE_ROOT));
const CONCURRENCY = 4;
const DISCLAIMER =
  'Every result here is simulated. It shows that Pawl finds a planted effect, and nothing about real models.';

interface DemoOptions extends Options {
  serve?: boolean;
  port?: number;
}

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('try Pawl on the starter suite with a simulated model; it needs no key and spends nothing')
    .option('--serve', 'keep the dashboard running afterwards')
    .option('--port <n>', 'with --serve: the port', wholeNumber(0, 65_535));

  act(command, async (options: DemoOptions) => {
    if (!options.serve || (await runningServer(process.env)))
      return withServer((connection) => demo(connection, options));
    return withPlatform('file', async (platform) => {
      const { connection, worker } = await startService(platform, {
        host: '127.0.0.1',
        port: options.port,
        concurrency: DEFAULT_SLOTS,
      });
      report(await demo(connection, options, (close) => platform.onClose(close)), options);
      note('The dashboard stays up until you press Ctrl-C.');
      await runUntilInterrupted(worker);
    });
  });
}

/** `keep` takes over the simulator, so that experiments started from the dashboard can reach it. */
async function demo(
  connection: Connection,
  { json }: Options,
  keep?: (close: () => Promise<void>) => void,
): Promise<Result> {
  const [{ startSimulator }, { starterModel }] = await Promise.all([
    import('#simulator/simulator'),
    import('#simulator/starter/starter-model'),
  ]);
  const simulator = await startSimulator({ model: starterModel({ suiteDir: SUITE, seed: 'demo' }) });
  keep?.(() => simulator.close());
  try {
    const scope = await registerDemo(connection, simulator.url);
    const say = json ? note : print;
    const link = async (): Promise<Line[]> =>
      connection.isOwn ? [] : [[bold('Dashboard: '), await signInLink(connection, scope.path.name)]];
    say(DISCLAIMER, ...(await link()));
    const experiments = [];
    for (const name of ['useless', 'helpful']) {
      say('');
      const proposal = await readModificationFile(
        fileURLToPath(new URL(`eval-suites/changes/${name}.yaml`, PACKAGE_ROOT)),
      );
      const experiment = await compare(scope, proposal, { concurrency: CONCURRENCY });
      say(...experimentLines(experiment));
      if (experiment.modification?.state === 'validated')
        say(...(await decide(scope, 'apply', experiment.modification.id, {})).lines);
      experiments.push(experiment);
    }
    const harness = await ok(
      connection.api.GET('/projects/{name}/harness', { params: { path: scope.path } }),
    );
    return {
      json: { project: scope.path.name, simulated: true, experiments, generation: harness.generation },
      lines: [
        '',
        ...(connection.isOwn ? ['To see it in the dashboard: pawl serve'] : await link()),
        'To test your own agent: run `pawl init` in your repository.',
      ],
      isError: experiments.some(({ status }) => status !== 'finished'),
    };
  } finally {
    if (!keep) await simulator.close();
  }
}

/** Each run gets a new project, since the record of an earlier one can't be erased. */
async function registerDemo(connection: Connection, baseUrl: string): Promise<Scope> {
  const { api } = connection;
  let name = 'demo';
  for (let run = 2; (await api.GET('/projects/{name}', { params: { path: { name } } })).response.ok; run++)
    name = `demo-${run}`;
  const { tasks, blobs } = await loadSuite(SUITE, SUITE);
  const agent = {
    kind: 'builtin',
    provider: 'anthropic',
    model: 'simulated',
    baseUrl,
    simulated: true,
  } as const;
  await register(api, { name, blobs, registration: { agent, tasks, policy: policySchema.parse({}) } });
  return { ...connection, path: { name } };
}
