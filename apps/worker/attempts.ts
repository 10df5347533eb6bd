import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { ConfigurationError, messageOf } from '#core/errors';
import { measuresOf } from '#core/measures';
import type { Job } from '#governance/work/job';
import { servicesFor } from '#governance/work/session-services';
import type { Ending } from '#governance/work/settle';
import type { Claim, WorkService } from '#governance/work/work-service';
import type { Runner } from '#runner/runner';
import type { AgentPlan, TrialHooks } from '#runner/trial-plan';
import type { Store } from '#store/store';
import { LEASE, type Leases } from './leases.js';
import { TraceWriter } from './trace-writer.js';

const TRIAL_FLUSH_MS = 1000;
/** Somebody is watching. */
const SESSION_FLUSH_MS = 200;

/** Runs one job from claim to stored end. Each returns the jobs that follow from it. */
export class Attempts {
  constructor(
    private readonly store: Store,
    private readonly work: WorkService,
    private readonly runner: Runner,
    private readonly leases: Leases,
    private readonly log: Logger,
  ) {}

  async runTrial(id: string): Promise<Job[]> {
    const claim = await this.work.claimTrial(id, LEASE);
    if (!claim) return [];
    return this.attempt(claim, TRIAL_FLUSH_MS, async (hooks, trace) => {
      const result = await this.runner.runTrial(
        { ...planOf(claim), mode: claim.mode, task: claim.task },
        hooks,
      );
      return { kind: 'graded', result, measures: measuresOf(result.passed, trace.totals) };
    });
  }

  async runSession(id: string): Promise<Job[]> {
    const claim = await this.work.claimWork(id, LEASE);
    if (!claim) return [];
    return this.attempt(claim, SESSION_FLUSH_MS, async (hooks) => {
      const { prompt, workspace } = claim.request;
      const { history, patch: startPatch } = await this.work.earlierWork(claim.request);
      const extras = { history, ...servicesFor(this.store, claim) };
      const plan = { ...planOf(claim), prompt, workspace, startPatch, extras };
      const { patch, ...result } = await this.runner.runSession(plan, hooks);
      const content = Buffer.from(patch);
      const [digest = ''] = await this.store.blobs.put([content]);
      return { kind: 'worked', result: { ...result, patch: digest, patchBytes: content.length } };
    });
  }

  private attempt(
    claim: Claim,
    flushMs: number,
    run: (hooks: TrialHooks, trace: TraceWriter) => Promise<Ending>,
  ): Promise<Job[]> {
    return this.leases.hold(claim.sessionId, async (signal) => {
      const trace = new TraceWriter((progress) => this.work.saveProgress(claim, progress), flushMs);
      const ending = await run({ emit: trace.emit, signal }, trace).catch((err: unknown): Ending => {
        if (signal.aborted) return { kind: 'interrupted' };
        this.log.warn({ err, session: claim.sessionId }, 'A session failed');
        return {
          kind: err instanceof ConfigurationError ? 'configuration' : 'infrastructure',
          error: messageOf(err),
        };
      });
      const progress = await trace.close();
      // The work is paid for, so its result outwaits a restart of the database.
      return pRetry(() => this.work.finish(claim, progress, ending), {
        retries: 12,
        minTimeout: 200,
        maxTimeout: 5000,
      });
    });
  }
}

function planOf({ harness, conditions, project }: Claim): AgentPlan {
  const { limits, prices } = conditions.policy;
  return {
    harness,
    agent: conditions.agent,
    limits,
    prices,
    privatePaths: project.checkout?.privatePaths ?? [],
  };
}
