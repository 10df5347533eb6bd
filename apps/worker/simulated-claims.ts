import type { AgentConfig } from '#core/agents/config';
import { baseUrlAt } from '#core/agents/fields';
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
    if (!('model' in config) || !needsSimulator(config)) return config;
    return { ...config, baseUrl: baseUrlAt(await simulator(), config.provider) };
  }
  const { agent, judge, policy } = claim.conditions;
  const { proposer } = policy.loop;
  const loop = { ...policy.loop, proposer: typeof proposer === 'object' ? await served(proposer) : proposer };
  const conditions = {
    ...claim.conditions,
    agent: await served(agent),
    judge: judge && (await served(judge)),
    policy: { ...policy, loop },
  };
  return { ...claim, conditions };
}
