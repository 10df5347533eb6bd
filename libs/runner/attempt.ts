import { join } from 'node:path';
import type { Agent, Stop } from '#agent/agent';
import { builtinAgent } from '#agent/builtin/builtin-agent';
import { commandAgent, secretsOf } from '#agent/command/command-agent';
import type { AgentConfig } from '#core/agent-config';
import { ConfigurationError } from '#core/errors';
import { instructionsOf } from '#core/harness';
import { DEFAULT_BUDGET } from '#core/limits';
import { redactor } from '#core/redact';
import { storable } from '#core/text';
import type { TraceEvent } from '#core/trace';
import type { SandboxOptions } from '#sandbox/confinement';
import { withSandbox } from '#sandbox/open-sandbox';
import type { Sandbox } from '#sandbox/sandbox';
import { type Checkout, MAX_NEW_FILES, type Survey, survey } from './changes.js';
import { addInstructions } from './instructions.js';
import { TooManyFilesError } from './scan.js';
import type { SandboxBasics } from './setup.js';
import type { AgentPlan, SessionPlan, TrialHooks } from './trial-plan.js';

/** Whoever works in the worktree: an agent, or a task's `solve` command. */
export interface Actor {
  agent: Agent;
  access?: Pick<SandboxOptions, 'mounts' | 'network'>;
  /** For AGENTS.md, where the agent does not take the harness itself. */
  instructions?: string;
}

export type Assignment = Pick<SessionPlan, 'prompt' | 'harness' | 'budget' | 'startPatch' | 'extras'>;

export interface Attempt {
  stop: Stop;
  seconds: number;
  /** Undefined where the agent left more files than can be checked. */
  found?: Survey;
}

export interface AttemptContext extends TrialHooks {
  checkout: Checkout;
  basics: SandboxBasics;
  secrets: readonly string[];
}

export function actorOf({ agent, harness, prices }: AgentPlan, env: NodeJS.ProcessEnv): Actor {
  switch (agent.kind) {
    case 'builtin':
      return { agent: builtinAgent(agent, { env, prices }) };
    case 'command':
      return {
        agent: commandAgent(agent, { env }),
        access: { mounts: agent.mounts, network: agent.network },
        instructions: instructionsOf(harness),
      };
  }
}

/** The worker's keys, and whatever else of its environment the agent is given. */
export function secretsFor(agent: AgentConfig, env: NodeJS.ProcessEnv): string[] {
  const keys = Object.entries(env).flatMap(([name, value]) =>
    name.endsWith('_API_KEY') && value ? [value] : [],
  );
  return [...keys, ...(agent.kind === 'command' ? secretsOf(agent, env) : [])];
}

/** An agent wrote the patch, so it is applied in the sandbox. */
async function applyPatch(patch: string, sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const argv = ['git', 'apply', '--whitespace=nowarn'] as const;
  const { exitCode, stderr } = await sandbox.run({
    argv,
    stdin: patch,
    timeoutSeconds: 120,
    keepBytes: 2000,
    signal,
  });
  if (exitCode !== 0) {
    throw new ConfigurationError(
      `The earlier session's patch does not apply. Start a new session.\n${stderr.toString()}`,
    );
  }
}

async function act(
  { agent, access, instructions }: Actor,
  { prompt, harness, budget = {}, startPatch, extras }: Assignment,
  { checkout: { worktree }, basics, signal }: AttemptContext,
  emit: (event: TraceEvent) => void,
): Promise<Attempt> {
  let removeInstructions: (() => Promise<void>) | undefined;
  const options = { ...basics, ...access, worktree: worktree.root, folder: join(worktree.folder, 'agent') };
  const attempt = await withSandbox(options, async (sandbox) => {
    if (startPatch) await applyPatch(startPatch, sandbox, signal);
    if (instructions !== undefined)
      removeInstructions = await addInstructions(worktree, sandbox, instructions, signal);
    const began = performance.now();
    const stop = await agent({
      ...extras,
      prompt,
      harness,
      budget: {
        maxTurns: budget.maxTurns ?? DEFAULT_BUDGET.maxTurns,
        maxWallSeconds: budget.maxWallSeconds ?? DEFAULT_BUDGET.maxWallSeconds,
      },
      taskBudget: budget,
      sandbox,
      emit,
      signal,
    });
    return { stop, seconds: (performance.now() - began) / 1000 };
  });
  await removeInstructions?.();
  return attempt;
}

/** One session, from `prompt` to `stop`. When it resolves, all of the actor's processes are dead. */
export async function attempt(
  actor: Actor | undefined,
  assignment: Assignment,
  context: AttemptContext,
): Promise<Attempt> {
  const redact = redactor(context.secrets);
  const emit = (event: TraceEvent): void => context.emit(storable(redact(event)));
  emit({ type: 'prompt', text: assignment.prompt });
  const result: Attempt = actor
    ? await act(actor, assignment, context, emit)
    : { stop: { reason: 'completed' }, seconds: 0 };
  try {
    result.found = await survey(context.checkout, context.signal);
  } catch (error) {
    if (!(error instanceof TooManyFilesError)) throw error;
    result.stop = { reason: 'output_limit', detail: `It left more than ${MAX_NEW_FILES} new files.` };
  }
  emit({ type: 'stop', ...result.stop });
  return result;
}
