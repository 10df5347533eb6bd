import type { BuiltinAgentConfig } from './config.js';

export const SIMULATED_MODEL = 'simulated';
/** A simulated model on which no harness has any effect. */
export const CONTROL_MODEL = 'simulated-control';

/** It names no address, so each worker starts the simulator for it. Its evidence then outlives any one process. */
export function simulatedAgent(model: string = SIMULATED_MODEL): BuiltinAgentConfig {
  return { kind: 'builtin', provider: 'anthropic', model, simulated: true };
}

export function needsSimulator(agent: { kind: string; simulated?: boolean; baseUrl?: string }): boolean {
  return agent.simulated === true && agent.baseUrl === undefined;
}
