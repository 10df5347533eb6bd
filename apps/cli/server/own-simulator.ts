import { CONTROL_MODEL } from '#core/agents/simulated';
import { type Simulator, startSimulator } from '#simulator/simulator';
import { HIGH_RISK, starterModel } from '#simulator/starter/starter-model';
import { STARTER_SUITE } from '../starter-suite.js';

/** Serves the demo's model, and its control. */
export function startOwnSimulator(): Promise<Simulator> {
  const options = { suiteDir: STARTER_SUITE, seed: 'demo', risk: HIGH_RISK };
  const guided = starterModel(options);
  const control = starterModel({ ...options, followsGuidance: false });
  return startSimulator({
    model: (request) => (request.model === CONTROL_MODEL ? control : guided)(request),
  });
}
