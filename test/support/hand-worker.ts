import { type Charge, chargeOf, NO_CHARGE } from '#core/money/budgets';
import type { Measures } from '#core/gate/metrics';
import { instructionsOf } from '#core/harness/harness';
import { NO_TOTALS } from '#core/sessions/trace';
import { dueJobs } from '#governance/workers/reconcile';
import type { SessionOutcome } from '#governance/workers/settle';
import { type TrialClaim, ClaimService } from '#governance/workers/claim-service';
import type { Store } from '#store/store';
import type { Progress } from '#store/tables/sessions/traces';
import type { TestProject } from './server.js';

export const LEASE = { worker: 'test', seconds: 3600 };

interface Report extends Partial<Progress> {
  charge?: Charge;
}

/** A pass, a failure, exact figures, or any other ending. */
export type Outcome = (boolean | Measures | SessionOutcome) & { report?: Report };
export type Play = (trial: { instructions: string; taskId: string; claim: TrialClaim }) => Outcome;

/** As OBEDIENT_AGENT would do. */
export const obedient: Play = ({ instructions }) => instructions.includes('magic word');

export function endingOf(outcome: Outcome): SessionOutcome {
  if (typeof outcome === 'object' && 'kind' in outcome) return outcome;
  const measures: Measures = typeof outcome === 'boolean' ? { objective_success: outcome ? 1 : 0 } : outcome;
  const result = {
    passed: measures.objective_success === 1,
    stopReason: 'completed' as const,
    isolation: 'none' as const,
    criteria: [],
    protectedChanges: [],
    diff: '',
    diffTruncated: false,
    agentSeconds: 0,
  };
  return { kind: 'graded', result, measures, trialEnding: 'completed' };
}

/** A trial that reports this cost, and is charged a cent more for a call that was cut short. */
export function paidFor(passed: boolean, usd: number, simulated = false): Outcome {
  const usage = { inputTokens: 1234, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: usd };
  const measures = { objective_success: Number(passed), cost_usd: usd, tokens_per_task: usage.inputTokens };
  const report = {
    totals: { ...NO_TOTALS, usage, simulated },
    charge: { ...chargeOf(usage), usd: usd + 0.01 },
  };
  return { ...endingOf(measures), report };
}

export function due(store: Store, runId?: string) {
  return dueJobs(store, runId, (error) => {
    throw error;
  });
}

/** Checks every task's graders, so that the next run starts with the agent's trials. */
export async function proveGraders(store: Store, project: TestProject) {
  await playTrials(store, (await project.post('/batches', { purpose: 'check', repeat: 2 })).id, obedient);
}

/**
 * Stands where a worker would, and reports the outcomes that the test names, until the run has no more
 * work or `limit` trials are done. Everything from the claim on is the real thing. Returns how many the agent ran;
 * in a check of the graders, each task fails at its start and passes with its solution.
 */
export async function playTrials(store: Store, runId: string, play: Play, limit = Infinity) {
  const work = new ClaimService(store);
  const progress = { events: [], totals: NO_TOTALS };
  let played = 0;
  for (let jobs = await due(store, runId); jobs.length > 0 && played < limit;) {
    const { kind, id } = jobs.shift()!;
    if (kind === 'session') {
      const claim = await work.claimSession(id, LEASE);
      await work.finish(claim!, progress, NO_CHARGE, { kind: 'worked', result: { filed: [], dropped: [] } });
    } else {
      const claim = await work.claimTrial(id, LEASE);
      if (claim && claim.mode !== 'agent') {
        jobs.push(...(await work.finish(claim, progress, NO_CHARGE, endingOf(claim.mode === 'solution'))));
      } else if (claim) {
        played++;
        const outcome = play({ instructions: instructionsOf(claim.harness), taskId: claim.task.id, claim });
        const { charge = NO_CHARGE, ...reported } = outcome.report ?? {};
        jobs.push(...(await work.finish(claim, { ...progress, ...reported }, charge, endingOf(outcome))));
      }
    }
    if (jobs.length === 0) jobs = await due(store, runId);
  }
  return played;
}
