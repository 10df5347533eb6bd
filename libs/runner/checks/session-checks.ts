import { type Check, isRecorded, needsCalls } from '#core/checks/check';
import { type Conduct, ConductReader } from '#core/checks/conduct/conduct';
import { canSolutionShow, criterionResultOf, untested } from '#core/checks/criteria';
import type { CheckResult, Score } from '#core/checks/result';
import { resultOf, scoreCheck } from '#core/checks/score';
import { ConfigurationError } from '#core/errors';
import { NO_JUDGE } from '#core/judge/judge';
import { recordedConduct, type SessionRecord } from '#core/replay/record';
import { redactor } from '#core/secrets/redact';
import type { TraceEvent } from '#core/sessions/trace';
import { storable } from '#core/text';
import type { CriterionResult, TrialMode } from '#core/trials/trial';
import { WORKTREE } from '#core/paths';
import type { SolverContext } from '../run-solver.js';
import type { AgentPlan } from '../trial-plan.js';
import type { Diff } from '../worktree/diff.js';
import { runScript } from './scripts.js';

/** The most of a trace that is kept for scripts and the judge. */
const MAX_TRACE_CHARS = 64 * 2 ** 20;

/** Follows one session, and scores it in the worktree as the agent left it. */
export class SessionChecks {
  private readonly checks: readonly Check[];
  private readonly reader = new ConductReader();
  private readonly events: TraceEvent[] = [];
  private room: number;

  /** `criteria` are those of the task's that are checks. A `record` is scored in place of the session. */
  constructor(
    private readonly plan: AgentPlan,
    private readonly criteria: readonly Check[] = [],
    private readonly mode: TrialMode = 'agent',
    private readonly record?: SessionRecord,
  ) {
    this.checks = mode === 'agent' ? (plan.checks ?? []) : [];
    this.room = [...this.checks, ...criteria].every(isRecorded) ? Infinity : MAX_TRACE_CHARS;
    const unseen = mode === 'agent' && plan.agent.kind === 'command' && criteria.find(needsCalls);
    if (unseen) {
      throw new ConfigurationError(
        `The criterion ${unseen.id} is about the agent's calls, and a command agent's trace shows none. Use another kind of check.`,
      );
    }
  }

  /** The context, with every event passing through here too. */
  watching<Context extends SolverContext>(context: Context): Context {
    if (this.checks.length + this.criteria.length === 0) return context;
    const emit = (event: TraceEvent): void => {
      this.reader.add(event);
      if (this.room !== Infinity && (this.room -= JSON.stringify(event).length) >= 0) this.events.push(event);
      context.emit(event);
    };
    return { ...context, emit };
  }

  /** Call it before anything is restored or laid for grading. */
  async score(
    diff: Diff,
    context: SolverContext,
  ): Promise<{ checks?: CheckResult[]; criteria: CriterionResult[] }> {
    if (this.checks.length + this.criteria.length === 0) return { criteria: [] };
    const redact = redactor(context.secrets);
    const text = redact(diff.text);
    const root =
      context.basics.isolation === 'none'
        ? context.checkout.worktree.root
        : (context.basics.workdir ?? WORKTREE);
    const conduct = this.record
      ? recordedConduct(this.record)
      : this.reader.result({ diff: text, diffTruncated: diff.omittedPaths.length > 0, root });
    // A task as it starts stands for an agent that does nothing.
    if (this.mode === 'start' && !this.record) conduct.steps = [];

    const criteria: CriterionResult[] = [];
    for (const criterion of this.criteria) {
      if (this.mode === 'solution' && !canSolutionShow(criterion, conduct)) {
        criteria.push(untested(criterion));
        continue;
      }
      const { score, script } = await this.scoreOne(criterion, conduct, text, context);
      const result = criterionResultOf(criterion, score, conduct, this.mode);
      criteria.push({ ...result, ...script, id: result.id, passed: result.passed });
    }
    const checks: CheckResult[] = [];
    for (const check of this.checks)
      checks.push(resultOf(check, (await this.scoreOne(check, conduct, text, context)).score));
    return storable({ criteria, ...(checks.length > 0 && { checks }) });
  }

  private async scoreOne(
    check: Check,
    conduct: Conduct,
    diff: string,
    context: SolverContext,
  ): Promise<{ score: Score; script?: CriterionResult }> {
    const session = { events: this.record?.events ?? this.events, conduct, diff };
    let script: CriterionResult | undefined;
    if (this.room < 0 && !isRecorded(check))
      return {
        score: { result: 'unknown', why: 'The trace is too long to be given whole.', events: [], lines: [] },
      };
    const score = await scoreCheck(check, conduct, {
      runScript: async (command, timeoutSeconds) =>
        (script = await runScript({ command, timeoutSeconds }, session, context)),
      askJudge: async (rubric) =>
        (await this.plan.judge?.({ ...rubric, id: check.id }, session)) ?? {
          answer: 'unknown',
          why: NO_JUDGE,
        },
    });
    return { score, script };
  }
}
