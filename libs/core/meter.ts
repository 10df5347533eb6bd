import type { Usage } from './usage.js';

/** The most that a model call can cost. `usd` is null where the price is unknown. */
export interface Bound {
  tokens: number;
  usd: number | null;
}

export interface Reservation {
  /** With what the call used, also when it failed. Null if the provider cannot have charged for it. */
  settle(usage: Usage | null): void;
}

/** Stands between an agent and its provider, so that parallel sessions can't spend past a budget. */
export interface Meter {
  /**
   * Resolves once the call is sure to fit; it may wait for other sessions to settle, which is not the
   * agent's time. Resolves to null when the session's own budget can't hold it, which is the result
   * `budget_limit`. Rejects with a BudgetError when a shared budget is used up, which is no result.
   */
  reserve(bound: Bound, signal: AbortSignal): Promise<Reservation | null>;
}
