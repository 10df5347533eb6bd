import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { commandAgentSchema } from '#core/agents/config';
import { composeHarness } from '#core/harness/harness';
import { limitsSchema } from '#core/sessions/limits';
import { loadTaskFolder } from '#formats/suite';
import { createRunner } from '#runner/runner';
import { pawl } from './cli.js';
import { newHome } from './home.js';

export const ONCE = ['--repeat', '1', '--concurrency', '1', '--json'];
export const PROJECT = { 'pawl.yaml': 'name: a\nsuite: suite\nagent: { kind: command, run: "true" }\n' };

export const reasonsOf = (json: any) =>
  Object.fromEntries(json.leftOut.map(({ id, reason }: any) => [id, reason]));
export const specOf = (project: string, id: string) =>
  parse(readFileSync(path.join(project, 'suite', id, 'task.yaml'), 'utf8'));

/** `run` is `pawl eval`, on a data folder for this test file. */
export async function evalCommands() {
  const home = await newHome();
  const run = async (cwd: string, ...args: string[]) =>
    pawl(
      { cwd, env: { PAWL_HOME: home, ANTHROPIC_API_KEY: 'test-key', PAWL_ENGINE: 'none-here' } },
      'eval',
      ...args,
    );

  /** Whether an agent that runs this command passes the task. */
  async function passes(project: string, id: string, command: string) {
    const { task, blobs } = await loadTaskFolder(path.join(project, 'suite', id), project);
    const plan = {
      task,
      mode: 'agent' as const,
      agent: commandAgentSchema.parse({ kind: 'command', run: command }),
      harness: composeHarness([]),
      limits: limitsSchema.parse({}),
      prices: {},
      privatePaths: [],
    };
    const hooks = { emit: () => undefined, signal: new AbortController().signal };
    const runner = createRunner({ home, blobs, env: process.env });
    const { passed, stopReason } = await runner.runTrial(plan, hooks);
    expect(stopReason).toBe('completed');
    return passed;
  }

  return { home, run, passes };
}
