import { progress } from './bettor.js';
import { SuccessBettor } from './success-bettor.js';

/** The greatest chance of clearing a candidate whose success is lower by the whole drop. */
const MISS_RATE = 0.1;

/** A monitor's evidence that success has not fallen by as much as `drop`. */
export class DropEvidence {
  private readonly bettor: SuccessBettor;

  constructor(drop: number) {
    // Bold, since what was just admitted is most often a gain, and is then cleared in a few pairs.
    this.bettor = new SuccessBettor(-drop, 0, 'bold');
  }

  add(baseline: number, candidate: number): void {
    this.bettor.add(candidate - baseline);
  }

  /** 1 once the drop is ruled out. */
  get cleared(): number {
    return progress(this.bettor.evidence, MISS_RATE);
  }
}
