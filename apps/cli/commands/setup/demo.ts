import { type Command, InvalidArgumentError, Option } from 'commander';
import { allPages, ok, type Schemas } from '#api/client/client';
import { providerSchema } from '#core/agents/config';
import { formatCount } from '#core/format';
import { act, type Options, report, type Result } from '../../command.js';
import { amount, wholeNumber } from '../../options.js';
import {
  agreeToSpend,
  type DemoModel,
  type ModelOptions,
  demoModel,
  findDemo,
  registerDemo,
} from '../../demo-project.js';
import { runLoop } from '../../loop-run.js';
import { documentLines } from '../../output/document.js';
import { testBlocks } from '../../output/rules.js';
import { bold, type Line, note, print } from '../../output/terminal.js';
import { aliasLine } from '../../own-command.js';
import { type Scope, withServer } from '../../project.js';
import { followRuleTest } from '../../runs.js';
import { type Connection, runningServer } from '../../server/connect.js';
import { DEFAULT_SLOTS, runUntilInterrupted, startService } from '../../server/service.js';
import { signInLink, withPlatform } from '../operations/serve.js';

const CONCURRENCY = 3;
const DISCLAIMER =
  'Every result here is simulated. It shows that Pawl finds a planted effect, and nothing about real models.';

interface DemoOptions extends Options, ModelOptions {
  serve?: boolean;
  port?: number;
}

function price(text: string): { input: number; output: number } {
  const [input, output, ...rest] = text.split(',').map((part) => amount(1000)(part.trim()));
  if (input === undefined || output === undefined || rest.length > 0)
    throw new InvalidArgumentError('Give two numbers, such as 3,15.');
  return { input, output };
}

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .summary('test a file of rules, then watch the loop; it needs no key')
    .description(
      'Test the rules of the starter suite, then run the loop on it. It spends nothing unless you give --provider and --model.',
    )
    .option('--serve', 'keep the dashboard running; a simulated demo that has run before is opened again')
    .option('--port <n>', 'with --serve: the port', wholeNumber(0, 65_535))
    .addOption(
      new Option('--ignore-guidance', 'a control: the simulated model heeds no harness').conflicts([
        'provider',
        'model',
      ]),
    )
    .addOption(
      new Option('--provider <name>', 'use a real model, with your key').choices(providerSchema.options),
    )
    .option('--model <name>', 'that model')
    .option('--base-url <url>', "another address for that model's provider")
    .option('--max-usd <n>', 'the most to spend on it', amount(100_000), 20)
    .option('--price <input,output>', "its dollars per million tokens, if Pawl doesn't know them", price);

  act(command, async (options: DemoOptions) => {
    const model = demoModel(options);
    if (!options.serve || (await runningServer(process.env)))
      return withServer((connection) => demo(connection, model, options));
    return withPlatform('file', async (platform) => {
      const { connection, worker } = await startService(platform, {
        host: '127.0.0.1',
        port: options.port,
        concurrency: DEFAULT_SLOTS,
      });
      report(await demo(connection, model, options), options);
      note('The dashboard stays up until you press Ctrl-C.');
      await runUntilInterrupted(worker);
    });
  });
}

async function demo(connection: Connection, model: DemoModel, { json, serve }: DemoOptions): Promise<Result> {
  const simulated = model.agent.simulated === true;
  const earlier = serve && simulated ? await findDemo(connection, model) : undefined;
  const scope = earlier ?? (await registerDemo(connection, model));
  const { api, path } = scope;
  if (!simulated && !(await agreeToSpend(scope, model.agent)))
    return { json: { project: path.name }, lines: ['Nothing was spent.'], isNegative: true };

  // A run of the loop that was cut short needs nothing here: the server's worker goes on with it.
  const { latest, frozen } = await ok(api.GET('/projects/{name}/loop', { params: { path } }));
  if (latest || frozen)
    return {
      json: { project: path.name, simulated, decisions: latest?.decisions ?? [] },
      lines: ['The demo is as you left it.', ...(await closingLines(scope))],
    };

  const tell = json ? note : print;
  if (simulated) tell(DISCLAIMER);
  const { rules, loop } = await runSteps(scope, tell);
  const experiments = await allPages((query) =>
    ok(api.GET('/projects/{name}/experiments', { params: { path, query } })),
  );
  const decisions = loop?.decisions ?? [];
  return {
    json: { project: path.name, simulated, rules, decisions, experiments: experiments.toReversed() },
    lines: ['', await summaryOf(scope, decisions), ...(await closingLines(scope))],
    isError: loop?.status !== 'finished',
  };
}

async function runSteps(
  scope: Scope,
  tell: (...lines: Line[]) => void,
): Promise<{ rules: Schemas['RuleTest']; loop?: Schemas['LoopRun'] }> {
  const { api, path } = scope;
  const started = await ok(
    api.POST('/projects/{name}/rules/tests', { params: { path }, body: { concurrency: CONCURRENCY } }),
  );
  if (!scope.isOwn) tell([bold('To watch: '), await signInLink(scope, path.name, `/rules/${started.id}`)]);
  tell('', bold('1. Which rules of an instruction file does the agent obey, and which does it need?'));
  const rules = await followRuleTest(scope, started);
  tell(...documentLines(testBlocks(rules)));
  if (rules.status !== 'finished' || !rules.health.healthy) return { rules };

  tell(
    '',
    bold('2. The loop proposes changes from what went wrong, rewords an ignored rule, and tests each.'),
  );
  return { rules, loop: await runLoop(scope, { apply: true, concurrency: CONCURRENCY }, tell) };
}

async function summaryOf({ api, path }: Scope, decisions: Schemas['Decision'][]): Promise<string> {
  const { generation } = await ok(api.GET('/projects/{name}', { params: { path } }));
  const count = (outcome: string): number => decisions.filter((one) => one.outcome === outcome).length;
  const held = count('held_for_audit');
  return [
    generation === 1
      ? 'Nothing was applied.'
      : `The loop applied ${formatCount(count('applied'), 'change')}, and generation ${generation} is live. You can roll it back.`,
    ...(held > 0 ? [`It left ${formatCount(held, 'change')} for you to review.`] : []),
  ].join(' ');
}

async function closingLines(scope: Scope): Promise<Line[]> {
  const alias = await aliasLine(process.env);
  return [
    ...(scope.isOwn ? [] : [[bold('Dashboard: '), await signInLink(scope, scope.path.name)]]),
    '',
    bold('To see what Pawl finds in your own repository, for free:'),
    ...(alias ? [`  ${alias}`] : []),
    '  cd YOUR-REPOSITORY',
    '  pawl init',
    ...(scope.isOwn ? ['To see the demo in the dashboard: pawl demo --serve'] : []),
  ];
}
