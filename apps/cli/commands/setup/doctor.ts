import path from 'node:path';
import type { Command } from 'commander';
import { execa } from 'execa';
import { ok } from '#api/client/client';
import { describeAgent, isProgram } from '#core/agents/config';
import { programOf } from '#core/agents/programs';
import { needsSimulator } from '#core/agents/simulated';
import { ConfigurationError, messageOf } from '#core/errors';
import { formatCount } from '#core/format';
import { installedVersion } from '#formats/agent-program';
import { type LoadedProject, loadProject } from '#formats/project';
import { findProjectFile } from '#formats/project-file';
import { act, type Options, type Result } from '../../command.js';
import { withCommands } from '../../output/remedies.js';
import { print, Styled } from '../../output/terminal.js';
import { withServer } from '../../project.js';
import { homePath, openHome } from '../../server/home.js';
import { interrupted } from '../../server/interrupt.js';

const MIN_GIT = [2, 32] as const;

interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

export function addDoctor(program: Command): void {
  act(
    program
      .command('doctor')
      .description(
        'check this machine, start the agent and a grader at no cost, and name the fix for each fault',
      ),
    doctor,
  );
}

async function doctor({ json }: Options): Promise<Result> {
  const checks: Check[] = [];
  const check = async (name: string, examine: () => Promise<string>): Promise<boolean> => {
    const result = await examine().then(
      (detail) => ({ name, ok: true, detail }),
      (error: unknown) => ({ name, ok: false, detail: withCommands(messageOf(error)) }),
    );
    interrupted.throwIfAborted();
    checks.push(result);
    // A task's first set-up can take minutes, so each result shows as it comes.
    if (!json)
      print([
        result.ok ? new Styled('green', 'ok    ') : new Styled('red', 'FAULT '),
        name.padEnd(9),
        result.detail,
      ]);
    return result.ok;
  };
  await check('Git', git);
  const hasSandbox = await check('Sandbox', sandbox);
  await check('Server', server);
  const file = findProjectFile(process.cwd());
  if (file) {
    const loading = loadProject(file);
    await check('Project', async () => suiteOf(await loading));
    const project = await loading.catch(() => undefined);
    if (project) {
      const { rehearseAgent, rehearseGrader } = await import('./rehearsal.js');
      await check('Agent', () => agentOf(project));
      if (hasSandbox) {
        await check('Session', () => rehearseAgent(project));
        await check('Grader', () => rehearseGrader(project));
      }
    }
  }
  return {
    json: { ok: checks.every((item) => item.ok), node: process.version, checks },
    lines: file ? [] : ['There is no pawl.yaml here. `pawl init` sets up a repository.'],
    isNegative: checks.some((item) => !item.ok),
  };
}

async function git(): Promise<string> {
  const { stdout } = await execa('git', ['--version'], { reject: false });
  const [major = 0, minor = 0] =
    /(\d+)\.(\d+)/
      .exec(stdout ?? '')
      ?.slice(1)
      .map(Number) ?? [];
  if ((major - MIN_GIT[0] || minor - MIN_GIT[1]) < 0)
    throw new ConfigurationError(`Install git ${MIN_GIT.join('.')} or later.`);
  return stdout;
}

async function sandbox(): Promise<string> {
  const { chooseIsolation } = await import('#sandbox/backends/probe');
  const cache = path.join(await openHome(process.env), 'cache');
  return `trials are confined by ${await chooseIsolation(process.env, cache)}`;
}

/** Starts a server if none is running, since only that shows that the database and the queue work. */
function server(): Promise<string> {
  return withServer(async (connection) => {
    const { role } = await ok(connection.api.GET('/me'));
    if (!connection.isOwn) return `${connection.url} answers, and your role is ${role}`;
    await connection.working(crypto.randomUUID(), 1, () => Promise.resolve());
    const { DATABASE_URL, REDIS_URL } = process.env;
    return `starts in ${homePath(process.env)}, on ${DATABASE_URL ? 'DATABASE_URL' : 'the embedded Postgres'}${REDIS_URL ? ' and REDIS_URL' : ''}`;
  });
}

function suiteOf({ name, registration: { tasks } }: LoadedProject): string {
  const holdout = tasks.filter(({ spec }) => spec.split === 'holdout').length;
  if (holdout === 0)
    throw new ConfigurationError(
      'The suite has no holdout task. Add tasks, or set `split: holdout` in a task.yaml.',
    );
  return `${name}, with ${formatCount(tasks.length, 'task')}, ${holdout} of them holdout`;
}

async function agentOf({ registration: { agent, policy } }: LoadedProject): Promise<string> {
  const { checkAgent } = await import('#runner/check-agent');
  if (isProgram(agent)) {
    const program = agent.program ?? programOf(agent.kind).command;
    const version = await installedVersion(agent.kind, program);
    if (!version)
      throw new ConfigurationError(
        `${program} does not run here. Install it, or give its path as agent.program in pawl.yaml.`,
      );
    if (version !== agent.version)
      throw new ConfigurationError(
        `This machine has ${agent.kind} ${version}, and pawl.yaml asks for ${agent.version}.`,
      );
  }
  if (needsSimulator(agent)) return `${describeAgent(agent)}, on Pawl's own simulator`;
  checkAgent(agent, process.env);
  if (agent.kind === 'command') return agent.kind;
  const { assumedPriceNotice } = await import('#core/money/price-list');
  const notice = assumedPriceNotice(agent, policy.prices);
  return `${describeAgent(agent)}; no request was sent${notice ? `. ${notice}` : ''}`;
}
