import type { Logger } from 'pino';
import { draftByModel } from '#agent/drafter/drafter';
import { suggest } from '#agent/proposer/suggest';
import { type Check, checksOfTask } from '#core/checks/check';
import type { CheckResult } from '#core/checks/result';
import { checkMeasures, resultOf, scoreCheck } from '#core/checks/score';
import { BudgetError, ConfigurationError, messageOf, UsageLimitError } from '#core/errors';
import { FrictionCounter, type FrictionContext } from '#core/friction/friction';
import { measuresOf } from '#core/trials/measures';
import type { Judge } from '#core/judge/judge';
import type { JudgeRequest } from '#core/judge/labels';
import { proposerOf, writerOf } from '#core/proposer/model';
import { checkCriteria } from '#core/tasks/task';
import { subjectOf } from '#governance/checks/judging';
import type { TraceEvent } from '#core/sessions/trace';
import { trialEndingOf } from '#core/trials/ending';
import { briefFor } from '#governance/proposer/brief';
import { fileProposals } from '#governance/proposer/filing';
import { drafterOf, draftingState } from '#governance/rules/draft-service';
import type { Job } from '#governance/workers/job';
import { outwaitOutage } from '#governance/workers/outage';
import { type ProviderLine, providerOf } from '#governance/workers/provider-line';
import { SessionMeter } from '#governance/workers/session-meter';
import type { SessionOutcome } from '#governance/workers/settle';
import type { Claim } from '#governance/workers/claim-service';
import type { TrialHooks } from '#runner/trial-plan';
import { LEASE, type Leases } from './leases.js';
import type { WorkerMetrics } from './metrics.js';
import { planOf, runRealWork, type WorkContext } from './real-work.js';
import { SessionJudge } from './session-judge.js';
import { type OwnSimulator, withSimulator } from './simulated-claims.js';
import { TraceWriter } from './trace-writer.js';

const TRIAL_FLUSH_MS = 1000;
/** Somebody is watching. */
const SESSION_FLUSH_MS = 200;

export interface JobRunnerContext extends WorkContext {
  workerId: string;
  leases: Leases;
  line: ProviderLine;
  env: NodeJS.ProcessEnv;
  log: Logger;
  metrics: WorkerMetrics;
  simulator: OwnSimulator;
}

interface SessionJob {
  trialId?: string;
  /** Undefined where no model is called. */
  provider: string | undefined;
  setting: FrictionContext;
  run(hooks: TrialHooks, trace: TraceWriter, meter: SessionMeter): Promise<SessionOutcome>;
}

/** Runs one job from claim to stored end. Each returns the jobs that follow from it. */
export class JobRunner {
  private readonly answering = new Set<string>();

  constructor(private readonly context: JobRunnerContext) {}

  async runTrial(id: string): Promise<Job[]> {
    const { work, runner, simulator } = this.context;
    const claim = await withSimulator(await work.claimTrial(id, LEASE), simulator);
    if (!claim) return [];
    const { harness, candidate, task, mode, conditions, proof } = claim;
    return this.attempt(claim, {
      trialId: id,
      provider: mode === 'agent' ? providerOf(conditions.agent) : undefined,
      setting: { harness, task },
      run: async (hooks, trace, meter) => {
        const checks = mode === 'agent' ? checksOfTask(conditions.checks, task.spec.checks) : [];
        const criteria = checkCriteria(task);
        const judge = [...checks, ...criteria].some(isRubric)
          ? this.judgeFor(claim, meter, hooks)
          : undefined;
        await judge?.ensureAnswers();
        const extras = { meter, trialSeconds: conditions.policy.budgets.trial.seconds };
        const plan = { ...planOf(claim), mode, candidate, task, extras, requiredTests: proof?.requiredTests };
        const result = await runner.runTrial(
          { ...plan, checks, judge: judge && (await this.forTrial(judge, claim, criteria)) },
          hooks,
        );
        if (judge?.model.simulated && mode === 'agent') trace.totals = { ...trace.totals, simulated: true };
        const friction = mode === 'agent' ? trace.friction.result(result) : undefined;
        const measures = {
          ...measuresOf(result.passed, trace.totals, friction),
          ...checkMeasures(result.checks ?? []),
        };
        return {
          kind: 'graded',
          result,
          friction,
          measures,
          trialEnding: trialEndingOf(result, proof?.unsolvedEnding),
        };
      },
    });
  }

  async runSession(id: string): Promise<Job[]> {
    const { store, work, workerId, simulator } = this.context;
    const claim = await withSimulator(await work.claimSession(id, LEASE, workerId), simulator);
    if (!claim) return [];
    const { request, harness, conditions } = claim;
    if (!request) {
      const { kind, judging } = await store.sessions.get(id);
      if (kind === 'drafter') return this.draftChecks(claim);
      return judging ? this.judgeStored(claim, judging) : this.propose(claim);
    }
    return this.attempt(claim, {
      provider: providerOf(conditions.agent),
      setting: { harness, continues: request.followsId !== null },
      run: (hooks, trace, meter) => {
        const judge = conditions.judge && this.judgeFor(claim, meter, hooks).judge(() => false);
        return runRealWork(this.context, { claim, request, hooks, trace, meter, judge });
      },
    });
  }

  private judgeFor(claim: Claim, meter: SessionMeter, { signal }: TrialHooks): SessionJudge {
    return new SessionJudge({ ...this.context, answering: this.answering }, claim, meter, signal);
  }

  /** A trial is of no use without its grade, or without the checks that its experiment decides on. */
  private async forTrial(
    judge: SessionJudge,
    { experimentId }: Claim,
    criteria: readonly Check[],
  ): Promise<Judge> {
    const design = experimentId ? (await this.context.store.experiments.get(experimentId)).design : undefined;
    const needed = [
      ...criteria.map(({ id }) => id),
      ...(design?.rules ?? []).flatMap(({ checks }) => checks),
    ];
    return judge.judge((id) => design?.primary === `check:${id}` || needed.includes(id));
  }

  private judgeStored(claim: Claim, { subjectId, checks }: JudgeRequest): Promise<Job[]> {
    const { judge: config } = claim.conditions;
    return this.attempt(claim, {
      provider: config && providerOf(config),
      setting: {},
      run: async (hooks, trace, meter) => {
        const { session, experimentId } = await subjectOf(this.context.store, claim.project, subjectId);
        const judge = this.judgeFor({ ...claim, experimentId }, meter, hooks);
        const ask = judge.judge(() => true);
        const results: CheckResult[] = [];
        for (const check of checks) {
          const score = await scoreCheck(check, session.conduct, {
            askJudge: (rubric) => ask({ ...rubric, id: check.id }, session),
          });
          results.push(resultOf(check, score));
        }
        trace.totals = { ...trace.totals, usage: judge.model.usage, simulated: judge.model.simulated };
        return { kind: 'worked', result: { checks: results } };
      },
    });
  }

  private propose(claim: Claim): Promise<Job[]> {
    const { store, env } = this.context;
    const { project, sessionId, conditions } = claim;
    const { prices } = conditions.policy;
    const model = proposerOf(conditions);
    return this.attempt(claim, {
      provider: model && providerOf(model),
      setting: {},
      async run(hooks, _trace, meter) {
        const brief = await briefFor(store, project);
        const options = { ...hooks, model, env, prices, meter };
        const { proposals, dropped } = await suggest(brief, options);
        hooks.signal.throwIfAborted();
        const result = await fileProposals(store, project, sessionId, proposals);
        return { kind: 'worked', result: { filed: result.filed, dropped: [...dropped, ...result.dropped] } };
      },
    });
  }

  private draftChecks(claim: Claim): Promise<Job[]> {
    const { store, env } = this.context;
    const { policy } = claim.conditions;
    const model = writerOf(claim.conditions);
    return this.attempt(claim, {
      provider: model && providerOf(model),
      setting: {},
      async run(hooks, _trace, meter) {
        const { unasked, rules } = await draftingState(store, claim.project);
        const options = { ...hooks, model: drafterOf(claim.conditions), env, prices: policy.prices, meter };
        return { kind: 'worked', result: await draftByModel(unasked, rules, options) };
      },
    });
  }

  private attempt(claim: Claim, job: SessionJob): Promise<Job[]> {
    const { store, work, leases, line, log, metrics } = this.context;
    const { sessionId } = claim;
    const { trialId, provider } = job;
    const about = { project: claim.project.name, session: sessionId, trial: trialId };
    return leases.hold(sessionId, async (signal) => {
      const observe = metrics.sessions.startTimer();
      const trace = new TraceWriter(
        (progress) => work.saveProgress(claim, progress),
        trialId ? TRIAL_FLUSH_MS : SESSION_FLUSH_MS,
        new FrictionCounter(job.setting),
      );
      const emit = (event: TraceEvent): void => {
        trace.emit(event);
        if (provider && event.type === 'model_error' && event.status === 429) void this.backOff(provider);
      };
      const meter = new SessionMeter(store, claim);
      let startedAt: number | undefined;
      const runInTurn = async (): Promise<SessionOutcome> => {
        if (provider && !trialId) await line.join(provider, sessionId);
        else if (provider) {
          const admission = await line.wait(provider, sessionId, signal);
          if (admission.kind !== 'go') return admission;
        }
        startedAt = Date.now();
        return job.run({ emit, signal }, trace, meter);
      };
      const ending = await runInTurn().catch(async (err: unknown): Promise<SessionOutcome> => {
        if (signal.aborted) return { kind: 'interrupted' };
        if (err instanceof BudgetError) return { kind: 'budget', error: err.message, scope: err.scope };
        if (provider && err instanceof UsageLimitError)
          return { kind: 'paused', error: err.message, until: await line.pause(provider, err.resetsAt) };
        log.warn({ ...about, err }, 'A session failed');
        const kind = err instanceof ConfigurationError ? 'configuration' : 'infrastructure';
        return { kind, error: messageOf(err) };
      });
      const progress = await trace.close();
      const seconds =
        'result' in ending && 'agentSeconds' in ending.result
          ? ending.result.agentSeconds
          : (Date.now() - (startedAt ?? Date.now())) / 1000;
      const charge = { ...meter.used, seconds };
      const jobs = await outwaitOutage(() => work.finish(claim, progress, charge, ending), {
        onFailedAttempt: ({ error: err }) => log.warn({ ...about, err }, "A session's end is not stored yet"),
      });
      observe({ ending: ending.kind });
      log.info({ ...about, ending: ending.kind, ...charge }, 'A session ended');
      return jobs;
    });
  }

  private async backOff(provider: string): Promise<void> {
    const { line, log, metrics } = this.context;
    metrics.rateLimited.inc({ provider });
    // Should the store fail, the next 429 tries again.
    const limit = await line.backOff(provider).catch(() => undefined);
    if (limit) log.warn({ provider, limit }, 'The provider answered 429, so fewer trials use it at once');
  }
}

function isRubric({ kind }: Check): boolean {
  return kind === 'rubric';
}
