import { metricLabel } from '../../format.js';
import type { Metric } from '../metrics.js';
import type { GatePolicy } from '../policy.js';
import type { Warning } from '../reading.js';

/** An experiment is hopeless once it is this share of its whole allowance past a limit, and 3 pairs. */
const GRACE = 1 / 6;

/** Counts what is missing. The pairs that remain are a fair sample only while that is little and even. */
export class Health {
  missingPairs = 0;
  private pairs = 0;
  private baselineMissing = 0;
  private candidateMissing = 0;

  constructor(private readonly policy: GatePolicy) {}

  add(baselineMissing: boolean, candidateMissing: boolean): void {
    this.pairs++;
    if (baselineMissing) this.baselineMissing++;
    if (candidateMissing) this.candidateMissing++;
    if (baselineMissing || candidateMissing) this.missingPairs++;
  }

  get healthy(): boolean {
    return this.missingPairs === 0 || this.warnings.length === 0;
  }

  /** The grace grows with the budget, so an extended experiment has room to recover. */
  get hopeless(): boolean {
    const { maxMissing, maxMissingGap, maxTrials } = this.policy;
    const grace = Math.max(3, (GRACE * maxMissing * maxTrials) / 2);
    return (
      Math.max(this.missingPairs - maxMissing * this.pairs, this.gap - maxMissingGap * this.pairs) > grace
    );
  }

  get warnings(): Warning[] {
    const warnings: Warning[] = [];
    if (this.missingPairs > this.policy.maxMissing * this.pairs) {
      warnings.push({
        code: 'missing_pairs',
        message: `${this.missingPairs} of ${this.pairs} pairs lack a result, which is too many to trust the rest. Each lost trial says why.`,
      });
    }
    if (this.gap > this.policy.maxMissingGap * this.pairs) {
      warnings.push({
        code: 'missing_gap',
        message: `Results are missing unevenly: ${this.candidateMissing} for the candidate and ${this.baselineMissing} for the baseline. The change itself may cause the losses.`,
      });
    }
    return warnings;
  }

  private get gap(): number {
    return Math.abs(this.candidateMissing - this.baselineMissing);
  }
}

export function unreportedWarning(primary: Metric): Warning {
  return {
    code: 'primary_unreported',
    message: `No trial reported ${metricLabel(primary).toLowerCase()}. A command agent leaves no trace of its turns, tokens or commands.`,
  };
}
