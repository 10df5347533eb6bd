import { progress } from './bettor.js';
import { SuccessBettor } from './success-bettor.js';

/** The greatest chance of clearing a candidate whose success is lower by the whole drop. */
const MISS_RATE = 0.08;
/** A probe split is small and may be all flaky tasks, so the guess at how many pairs differ is high, and soon outweighed. */
const PRIOR = { discordance: 0.4, pairs: 8 };

/** Bets that success fell, with stakes sized for `drop`. */
export function dropBettor(drop: number): SuccessBettor {
  return new SuccessBettor(0, drop, 'bold', PRIOR);
}

/** A monitor's evidence that success has not fallen by as much as `drop`. */
export class DropEvidence {
  private readonly bettor: SuccessBettor;

  constructor(drop: number) {
    // Bold, since what was just admitted is most often a gain, and is then cleared in a few pairs.
    this.bettor = new SuccessBettor(-drop, 0, 'bold', PRIOR);
  }

  add(baseline: number, candidate: number): void {
    this.bettor.add(candidate - baseline);
  }

  /** 1 once the drop is ruled out. */
  get cleared(): number {
    return progress(this.bettor.evidence, MISS_RATE);
  }
}
