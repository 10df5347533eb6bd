import { z } from 'zod';
import { AmountEvidence } from './amount-evidence.js';
import type { Levels } from './bettor.js';
import { dropBettor, DropEvidence } from './drop-evidence.js';
import { judgeGuardrails, type Guardrail } from './guardrails.js';
import { Health, unreportedWarning } from './health.js';
import { AMOUNTS, metricSchema, type Amount, type Measures, type Metric, type Pair } from './metrics.js';
import { gatePolicySchema } from './policy.js';
import { randomSequence } from './random.js';
import { isUnique } from './rates.js';
import type { Reading, Verdict, Warning } from './reading.js';
import { SuccessEvidence } from './success-evidence.js';
import { summarize, VERDICTS, type Ending } from './summary.js';
import { TaskGains } from './task-gains.js';

/** All that is fixed before the first trial. Only `policy.maxTrials` may change later. */
export const designSchema = z.object({
  taskIds: z.array(z.string()).min(1).refine(isUnique, 'names a task twice'),
  seed: z.string(),
  primary: metricSchema,
  policy: gatePolicySchema,
  alpha: z.number().gt(0).max(0.5),
  /** Makes it a monitor, which asks only whether success fell, and is sized for a drop this large. */
  drop: z.number().gt(0).lt(1).optional(),
});
export type GateDesign = z.infer<typeof designSchema>;

/** After this many scored pairs without the primary metric, the agent is taken not to report it. */
const UNREPORTED_PAIRS = 3;

/** The sequential test of one experiment. Its state is a function of the design and the pairs, in order. */
export class Gate {
  readonly maxPairs: number;
  private added = 0;
  private ending: Ending | null = null;
  private readonly random: (position: number) => number;
  private readonly levels: Levels;
  private readonly health: Health;
  private readonly success: SuccessEvidence;
  /** Only those that trials have reported, and the primary. */
  private readonly amounts = new Map<Amount, AmountEvidence>();
  /** The primary metric's evidence, unless that is success. */
  private readonly saving: AmountEvidence | undefined;
  private readonly watch: DropEvidence | undefined;
  private readonly gains = new TaskGains();

  constructor(private readonly design: GateDesign) {
    const { policy, primary, alpha, drop } = design;
    this.maxPairs = Math.floor(policy.maxTrials / 2);
    this.random = randomSequence(design.seed);
    this.levels = { gain: alpha, harm: policy.alpha };
    this.health = new Health(policy);
    this.saving = primary === 'objective_success' ? undefined : this.evidenceOn(primary);
    this.success = this.saving
      ? new SuccessEvidence(-policy.successMargin, policy.successMargin, this.levels)
      : new SuccessEvidence(
          0,
          policy.minEffect,
          this.levels,
          drop === undefined ? undefined : dropBettor(drop),
        );
    this.watch = drop === undefined ? undefined : new DropEvidence(drop);
  }

  /** The pairs added, missing ones included: the index of the next pair. */
  get pairs(): number {
    return this.added;
  }

  get verdict(): Verdict | null {
    return this.ending && VERDICTS[this.ending];
  }

  /**
   * The task of a pair. Draws are uniform and independent, so each pair's expected difference is the mean
   * over the holdout whatever came before. The whole guarantee rests on that.
   */
  draw(index: number): string {
    const { taskIds } = this.design;
    const taskId = taskIds[Math.floor(this.random(index) * taskIds.length)];
    if (taskId === undefined) throw new Error('A design needs at least one task.');
    return taskId;
  }

  /** Counts the next pair in scheduled order. The order of finishing would depend on the outcomes. */
  add({ baseline, candidate }: Pair): void {
    if (this.ending) return;
    const { primary } = this.design;
    this.health.add(baseline?.[primary] === undefined, candidate?.[primary] === undefined);
    if (baseline && candidate) this.score(this.draw(this.added), baseline, candidate);
    this.added++;
    this.ending = this.decide();
  }

  read(): Reading {
    const { primary, policy, drop } = this.design;
    const guardrails = this.guardrails();
    const reading = {
      verdict: this.verdict,
      pairs: this.added,
      confidence: Number((1 - 2 * Math.max(this.levels.gain, this.levels.harm)).toFixed(12)),
      metrics: this.readMetrics(guardrails),
      evidence: this.readEvidence(),
      health: {
        healthy: this.health.healthy,
        missingPairs: this.health.missingPairs,
        warnings: this.warnings(),
      },
    };
    return {
      ...reading,
      summary: summarize({ ending: this.ending, primary, policy, drop, guardrails }, reading),
    };
  }

  private score(taskId: string, baseline: Measures, candidate: Measures): void {
    this.success.add(baseline.objective_success, candidate.objective_success);
    this.watch?.add(baseline.objective_success, candidate.objective_success);
    for (const metric of Object.keys(baseline) as Metric[]) {
      if (metric !== 'objective_success') this.evidenceOn(metric).add(baseline, candidate);
    }
    const [before, after] = [baseline[this.design.primary], candidate[this.design.primary]];
    if (before === undefined || after === undefined) return;
    this.gains.add(taskId, this.saving ? before - after : after - before);
  }

  private evidenceOn(metric: Amount): AmountEvidence {
    let evidence = this.amounts.get(metric);
    if (!evidence) {
      evidence = new AmountEvidence(metric, this.design.policy, this.levels);
      this.amounts.set(metric, evidence);
    }
    return evidence;
  }

  /** In the metrics' own order, since stored measures may come back with their keys in any. */
  private reported(): AmountEvidence[] {
    return AMOUNTS.flatMap((metric) => this.amounts.get(metric) ?? []).filter(({ tally }) => tally.pairs > 0);
  }

  private decide(): Ending | null {
    const spent = this.added >= this.maxPairs;
    if (this.saving?.tally.pairs === 0 && this.success.pairs >= UNREPORTED_PAIRS) return 'unreported';
    if (!this.health.healthy) return spent || this.health.hopeless ? 'unhealthy' : null;
    const ending = this.saving ? this.decideOnSaving(this.saving) : this.decideOnSuccess();
    return ending ?? (spent ? 'out_of_trials' : null);
  }

  private decideOnSuccess(): Ending | null {
    if (this.watch) return this.success.harmed ? 'harm' : this.watch.cleared === 1 ? 'futility' : null;
    if (this.success.proven) return this.decideOnGuardrails();
    if (this.success.harmed) return 'harm';
    return this.success.futile && this.mayGiveUp() ? 'futility' : null;
  }

  /** Admission needs both claims, so it is wrong no more often than either, and they need not split alpha. */
  private decideOnSaving(saving: AmountEvidence): Ending | null {
    const { success, design } = this;
    const looksKept = success.delta > -design.policy.successMargin;
    if (success.harmed && !looksKept) {
      const { baseline, candidate } = saving.tally.perSolved;
      if (saving.futile || (candidate ?? Infinity) >= (baseline ?? 0)) return 'success_lost';
      return saving.proven ? 'success_traded' : null;
    }
    if (saving.proven) {
      if (success.proven) return this.decideOnGuardrails();
      return looksKept && success.outOfReach(this.maxPairs - this.added) ? 'margin_out_of_reach' : null;
    }
    if (saving.harmed) return 'harm';
    return saving.futile && this.mayGiveUp() ? 'futility' : null;
  }

  private decideOnGuardrails(): Ending | null {
    const states = this.guardrails().map(({ state }) => state);
    if (states.includes('beyond')) return 'guardrail_broken';
    return states.includes('unclear') ? null : 'gain';
  }

  /**
   * In a holdout so small that one task can hold the whole effect, the luck of the draw must not hide that
   * task. So every task is tried first, and their mean change in success must be short of the effect too.
   */
  private mayGiveUp(): boolean {
    const { taskIds, policy } = this.design;
    const effectInTasks = taskIds.length * (this.saving ? policy.minSaving : policy.minEffect);
    if (effectInTasks > 1) return true;
    if (this.gains.tried < taskIds.length) return false;
    return this.saving !== undefined || Math.abs(this.gains.total) < effectInTasks;
  }

  private guardrails(): Guardrail[] {
    if (this.watch) return [];
    const { policy, primary } = this.design;
    const tallies = this.reported().map(({ tally }) => tally);
    return judgeGuardrails(tallies, policy.tolerances, !this.saving && this.success.proven).filter(
      ({ metric }) => metric !== primary,
    );
  }

  private readMetrics(guardrails: readonly Guardrail[]): Reading['metrics'] {
    if (this.success.pairs === 0) return {};
    const metrics: Reading['metrics'] = {
      objective_success: this.success.read(this.saving ? 'guardrail' : 'primary'),
    };
    for (const amount of this.reported()) {
      const { metric, perSolved } = amount.tally;
      const guardrail = guardrails.find((candidate) => candidate.metric === metric);
      const reading = amount.read(amount === this.saving ? 'primary' : guardrail ? 'guardrail' : 'info');
      if (guardrail?.perSolved) reading.perSolved = perSolved;
      if (guardrail?.state === 'beyond') reading.finding = 'worse';
      if (guardrail?.state === 'within' && reading.finding !== 'better') reading.finding = 'within_tolerance';
      metrics[metric] = reading;
    }
    if (!this.health.healthy) for (const reading of Object.values(metrics)) reading.finding = 'undecided';
    return metrics;
  }

  private readEvidence(): Reading['evidence'] {
    if (this.watch) return { gain: 0, futility: this.watch.cleared };
    if (!this.saving) return this.success.evidence;
    const { gain, futility } = this.saving.evidence;
    return { gain: Math.min(gain, this.success.evidence.gain), futility };
  }

  private warnings(): Warning[] {
    if (this.ending === 'unreported') return [unreportedWarning(this.design.primary)];
    const claimsGain = !this.watch && (this.saving ?? this.success).proven;
    return [...this.health.warnings, ...(claimsGain ? this.gains.warnings : [])];
  }
}
