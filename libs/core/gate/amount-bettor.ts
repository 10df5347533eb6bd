import type { Bettor } from './bettor.js';

/** The share of its wealth that an account loses on a pair that goes against it by its whole cap. */
const EXPOSURE = 0.95;
/** The first account's share of the starting wealth. Each later one gets the same share of what is left. */
const SHARE = 0.6;
const ACCOUNTS = 16;

/**
 * Bets that the mean of unbounded differences is high. No test can do that without a bound, since a loss
 * that is rare enough has not been seen yet. So the wealth is split among accounts whose caps double, each
 * a fair bet on the mean with losses cut at its cap. A loss beyond a cap closes that account: its wealth is
 * forfeit, and the claim passes to a cap that holds everything seen.
 */
export class AmountBettor implements Bettor {
  private pairs = 0;
  private accounts: { cap: number; stake: number; logPayout: number; payout: number }[];

  constructor(firstCap: number) {
    this.accounts = Array.from({ length: ACCOUNTS }, (_, level) => ({
      cap: firstCap * 2 ** level,
      stake: EXPOSURE / (firstCap * 2 ** level),
      logPayout: Math.log(SHARE * (1 - SHARE) ** level),
      payout: 1,
    }));
  }

  /** Infinite once every account is closed, when nothing can be claimed any more. */
  get cap(): number {
    return this.accounts[0]?.cap ?? Infinity;
  }

  add(difference: number): void {
    this.pairs++;
    if (Math.abs(difference) > this.cap) {
      this.accounts = this.accounts.filter((account) => account.cap >= Math.abs(difference));
    }
    for (const account of this.accounts) {
      account.payout *= 1 + account.stake * difference;
      if (account.payout > 1e100 || account.payout < 1e-100) {
        account.logPayout += Math.log(account.payout);
        account.payout = 1;
      }
    }
  }

  logWealth(mean: number): number {
    let wealth = 0;
    for (const { stake, logPayout, payout } of this.accounts) {
      wealth += Math.exp(logPayout + Math.log(payout) - this.pairs * Math.log1p(stake * mean));
    }
    return Math.log(wealth);
  }
}
