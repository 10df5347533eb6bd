import { endpointOf } from '#agent/builtin/providers/connect';
import { commandAgent } from '#agent/command/command-agent';
import type { AgentConfig } from '#core/agent-config';

/** Throws the ConfigurationError that the agent's first session would, without running or spending anything. */
export function checkAgent(agent: AgentConfig, env: NodeJS.ProcessEnv): void {
  if (agent.kind === 'builtin') endpointOf(agent, env);
  else commandAgent(agent, { env });
}
