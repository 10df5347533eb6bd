import type { CommandAgentConfig } from '#core/agent-config';
import { ConfigurationError } from '#core/errors';
import type { Exit } from '#sandbox/sandbox';
import type { Agent, Stop } from '../agent.js';
import { OutputTrace } from './output-trace.js';

export const LIMIT_STOPS: Record<NonNullable<Exit['limit']>, Stop> = {
  time: { reason: 'time_limit', detail: 'It was still running at budget.maxWallSeconds.' },
  output: {
    reason: 'output_limit',
    detail: 'It printed more than policy.limits.outputMb, or wrote more than policy.limits.diskMb.',
  },
  memory: { reason: 'memory_limit', detail: 'It used more memory than policy.limits.memoryMb.' },
  processes: {
    reason: 'process_limit',
    detail: 'It ran more processes or threads than policy.limits.processes allows.',
  },
};

export function stopOf({ exitCode, limit }: Exit): Stop {
  if (limit) return LIMIT_STOPS[limit];
  return exitCode === 0
    ? { reason: 'completed' }
    : { reason: 'agent_error', detail: `It exited with ${exitCode}.` };
}

/** The values that this agent takes from the worker's environment. */
export function secretsOf(config: Pick<CommandAgentConfig, 'env'>, env: NodeJS.ProcessEnv): string[] {
  return Object.entries(config.env).flatMap(([name, value]) => (value === null ? (env[name] ?? []) : []));
}

export function variablesOf(
  config: Pick<CommandAgentConfig, 'env'>,
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(config.env).map(([name, written]) => {
      const value = written ?? env[name];
      if (value !== undefined) return [name, value];
      throw new ConfigurationError(
        `agent.env lists ${name}, which is not set where the worker runs. Export it there, or remove it from pawl.yaml.`,
      );
    }),
  );
}

/** A shell command, with the prompt on its input. The runner sets up its AGENTS.md, mounts and network. */
export function commandAgent(
  config: Pick<CommandAgentConfig, 'run' | 'env'>,
  { env }: { env: NodeJS.ProcessEnv },
): Agent {
  const variables = variablesOf(config, env);
  return async (session) => {
    const trace = new OutputTrace((event) => session.emit(event), secretsOf(config, env));
    try {
      const exit = await session.sandbox.run({
        argv: ['bash', '-c', config.run],
        env: variables,
        stdin: session.prompt,
        timeoutSeconds: session.budget.maxWallSeconds,
        signal: session.signal,
        keepBytes: 0,
        onOutput: (stream, chunk) => trace.add(stream, chunk),
      });
      return stopOf(exit);
    } finally {
      trace.end();
    }
  };
}
