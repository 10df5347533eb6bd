import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type Command, Option } from 'commander';
import { stringify } from 'yaml';
import { layoutOf } from '#core/agents/files';
import { gapsOf } from '#core/agents/gaps';
import { SIMULATED_MODEL } from '#core/agents/simulated';
import { composeHarness } from '#core/harness/harness';
import { ConflictError } from '#core/errors';
import { readHarnessFiles } from '#formats/harness/read';
import { harnessAt, loadProject } from '#formats/project';
import { RepositoryFiles } from '#formats/git/repository-files';
import { findYaml } from '#formats/yaml-file';
import {
  AGENT_CHOICES,
  type AgentChoice,
  agentSettings,
  commandSettings,
  findAgent,
} from '../../agent-setup.js';
import { checkoutRoot } from '#formats/candidates/checkout';
import { act, type Options, type Result } from '../../command.js';
import { note, print } from '../../output/terminal.js';
import { copyStarterTasks } from '../../starter-suite.js';
import { EXAMPLE_CHANGE, EXAMPLE_TASK } from './example-files.js';

const SUITE = 'eval-suites/main';
const CHANGE = 'change.yaml';

interface InitOptions extends Options {
  agent?: AgentChoice;
  run?: string;
  starter?: boolean;
}

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description('set up this repository: find its agent, and take its files as generation 1')
    .addOption(
      new Option(
        '--agent <kind>',
        'in place of the one that is found; `simulated` costs nothing, and implies --starter',
      )
        .choices(AGENT_CHOICES)
        .conflicts('run'),
    )
    .option('--run <command>', 'use your own agent, started by this shell command')
    .option('--starter', 'begin with the 45 tasks of the starter suite');
  act(command, init);
}

function projectFile(name: string, agent: string, isSimulated: boolean): string {
  return `${stringify({ name, suite: SUITE })}initial: HEAD # a new data folder takes generation 1 from this revision's instructions, skills and settings
agent:
${agent}
policy:
  gate: { alpha: 0.05, minEffect: 0.10, maxTrials: 1200 }
${isSimulated ? `  prices: { ${SIMULATED_MODEL}: 0 }\n` : ''}`;
}

async function init({ agent, run, starter, json }: InitOptions): Promise<Result> {
  const existing = findYaml('.', 'pawl');
  if (existing) throw new ConflictError(`${existing} exists already. Edit it, or remove it to start again.`);
  const name =
    path
      .basename(process.cwd())
      .normalize()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join('-')
      .slice(0, 100) ?? 'my-project';
  const created: string[] = [];
  const write = async (file: string, content: string): Promise<void> => {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, content, { flag: 'wx' });
  };
  // The simulator knows no other tasks.
  const usesStarter = starter === true || agent === 'simulated';
  if (!existsSync(SUITE)) {
    if (usesStarter) await copyStarterTasks(SUITE);
    else
      for (const [file, content] of Object.entries(EXAMPLE_TASK))
        await write(path.join(SUITE, 'keep-digits', file), content);
    created.push(`${SUITE}/`);
  }
  const checkout = await checkoutRoot();
  const settings = run
    ? commandSettings(run)
    : await agentSettings(agent ?? (await findAgent(checkout)), checkout);
  await write('pawl.yaml', projectFile(name, settings, agent === 'simulated'));
  created.push('pawl.yaml');

  const project = await loadProject(path.resolve('pawl.yaml'));
  const { registration, root } = project;
  const initial = await harnessAt('HEAD', project, registration.agent);
  const present = await readHarnessFiles(
    RepositoryFiles.inFolder(root),
    registration.agent,
    layoutOf(registration.agent),
  );
  if (present.found.length === 0 && !existsSync(CHANGE)) {
    await write(CHANGE, EXAMPLE_CHANGE);
    created.push(CHANGE);
  }
  const gaps = gapsOf(composeHarness(initial.found.map(({ payload }) => payload)), registration.agent);
  const skipped = [
    ...new Set([...initial.skipped, ...present.skipped].map(({ reason }) => reason)),
    ...gaps.map(({ message }) => message),
  ];

  const [{ findTranscripts, whyNotOwn }, { enrol }, { findingLines, stepLines }] = await Promise.all([
    import('../../transcripts/import.js'),
    import('./enrol.js'),
    import('./first-steps.js'),
  ]);
  const transcripts = await findTranscripts([]);
  const sessions = transcripts.files.filter((file) => !whyNotOwn(file)).length;
  const found = { project, initial, present, skipped, sessions };
  const tell = json ? note : print;
  tell(`Created ${created.join(', ')}.`, '', ...findingLines(found));
  const hasImported = await enrol(
    { ...project, readInitial: async () => initial },
    { transcripts, sessions, tell },
  );
  const taken = initial.found.map((one) => one.path);
  return {
    json: { name, created, agent: registration.agent.kind, taken, skipped, sessions },
    lines: await stepLines(found, {
      hasImported,
      hasTasks: usesStarter || !created.includes(`${SUITE}/`),
      fallback: CHANGE,
    }),
  };
}
