import type { AgentConfig } from '#core/agents/config';
import { needsSimulator } from '#core/agents/simulated';
import type { Claim } from '#governance/workers/claim-service';

/** Starts the simulator if it is not running, and gives its address. */
export type OwnSimulator = () => Promise<string>;

/** Gives each simulated model of a claim that names no address the address of this worker's simulator. */
export async function withSimulator<Claimed extends Claim>(
  claim: Claimed | null,
  simulator: OwnSimulator,
): Promise<Claimed | null> {
  if (!claim) return null;
  async function served<Config extends AgentConfig>(config: Config): Promise<Config> {
    if (!needsSimulator(config)) return config;
    const isAnthropic = 'provider' in config && config.provider === 'anthropic';
    return { ...config, baseUrl: `${await simulator()}${isAnthropic ? '' : '/v1'}` };
  }
  const { agent, judge } = claim.conditions;
  return {
    ...claim,
    conditions: { ...claim.conditions, agent: await served(agent), judge: judge && (await served(judge)) },
  };
}
