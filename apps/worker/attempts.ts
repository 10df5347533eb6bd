import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { suggest } from '#agent/proposer/suggest';
import { BudgetError, ConfigurationError, messageOf } from '#core/errors';
import { frictionOf } from '#core/friction/friction';
import { settingsOf } from '#core/harness';
import { DEFAULT_BUDGET } from '#core/limits';
import { measuresOf } from '#core/measures';
import type { Meter } from '#core/meter';
import type { Task } from '#core/task';
import { briefFor } from '#governance/proposer/brief';
import { fileProposals } from '#governance/proposer/filing';
import type { Job } from '#governance/work/job';
import { SessionMeter } from '#governance/work/session-meter';
import { servicesFor } from '#governance/work/session-services';
import type { Ending } from '#governance/work/settle';
import type { Claim, TrialClaim, WorkService } from '#governance/work/work-service';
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
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Logger,
  ) {}

  async runTrial(id: string): Promise<Job[]> {
    const claim = await this.work.claimTrial(id, LEASE);
    if (!claim) return [];
    return this.attempt(claim, TRIAL_FLUSH_MS, async (hooks, trace, meter) => {
      const result = await this.runner.runTrial(
        { ...planOf(claim), mode: claim.mode, task: withinTrialBudget(claim), extras: { meter } },
        hooks,
      );
      const { harness, task, mode } = claim;
      const { diff, passed } = result;
      const friction =
        mode === 'agent' ? frictionOf(trace.events, { harness, task, diff, passed }) : undefined;
      return { kind: 'graded', result, friction, measures: measuresOf(passed, trace.totals, friction) };
    });
  }

  async runSession(id: string): Promise<Job[]> {
    const claim = await this.work.claimWork(id, LEASE);
    if (!claim) return [];
    const { request } = claim;
    if (!request) return this.propose(claim);
    return this.attempt(claim, SESSION_FLUSH_MS, async (hooks, trace, meter) => {
      const { prompt, workspace } = request;
      const { history, patch: startPatch } = await this.work.earlierWork(request);
      const extras = { history, meter, ...servicesFor(this.store, claim) };
      const plan = { ...planOf(claim), prompt, workspace, startPatch, extras };
      const { patch, ...result } = await this.runner.runSession(plan, hooks);
      const content = Buffer.from(patch);
      const [digest = ''] = await this.store.blobs.put([content]);
      const friction = frictionOf(trace.events, { harness: claim.harness, diff: patch });
      return { kind: 'worked', friction, result: { ...result, patch: digest, patchBytes: content.length } };
    });
  }

  private propose(claim: Claim): Promise<Job[]> {
    const { store, env } = this;
    const { project, sessionId, conditions } = claim;
    const { loop, prices } = conditions.policy;
    return this.attempt(claim, SESSION_FLUSH_MS, async (hooks, _trace, meter) => {
      const { proposals, dropped } = await suggest(await briefFor(store, project), {
        ...hooks,
        model: loop.proposer,
        env,
        prices,
        meter,
      });
      hooks.signal.throwIfAborted();
      const result = await fileProposals(store, project, sessionId, proposals);
      return { kind: 'worked', result: { filed: result.filed, dropped: [...dropped, ...result.dropped] } };
    });
  }

  private attempt(
    claim: Claim,
    flushMs: number,
    run: (hooks: TrialHooks, trace: TraceWriter, meter: Meter) => Promise<Ending>,
  ): Promise<Job[]> {
    return this.leases.hold(claim.sessionId, async (signal) => {
      const trace = new TraceWriter((progress) => this.work.saveProgress(claim, progress), flushMs);
      const meter = new SessionMeter(this.store, claim);
      const startedAt = Date.now();
      const ending = await run({ emit: trace.emit, signal }, trace, meter).catch((err: unknown): Ending => {
        if (signal.aborted) return { kind: 'interrupted' };
        if (err instanceof BudgetError) return { kind: 'budget', error: err.message, scope: err.scope };
        this.log.warn({ err, session: claim.sessionId }, 'A session failed');
        return {
          kind: err instanceof ConfigurationError ? 'configuration' : 'infrastructure',
          error: messageOf(err),
        };
      });
      const progress = await trace.close();
      const seconds =
        'result' in ending && 'agentSeconds' in ending.result
          ? ending.result.agentSeconds
          : (Date.now() - startedAt) / 1000;
      const charge = { ...meter.used, seconds };
      // The work is paid for, so its result outwaits a restart of the database.
      return pRetry(() => this.work.finish(claim, progress, charge, ending), {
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

function withinTrialBudget({ task, harness, conditions }: TrialClaim): Task {
  const { spec } = task;
  const asked =
    spec.budget.maxWallSeconds ?? settingsOf(harness).maxWallSeconds ?? DEFAULT_BUDGET.maxWallSeconds;
  const maxWallSeconds = conditions.policy.budgets.trial.seconds;
  return asked > maxWallSeconds
    ? { ...task, spec: { ...spec, budget: { ...spec.budget, maxWallSeconds } } }
    : task;
}
