import type { Harness } from '#core/harness';
import type { SessionBudget } from '#core/limits';
import type { StopReason, TraceEvent } from '#core/trace';
import type { Sandbox } from '#sandbox/sandbox';

export interface Session {
  prompt: string;
  harness: Harness;
  budget: SessionBudget;
  sandbox: Sandbox;
  emit(event: TraceEvent): void;
  /** Cancellation. The agent rejects with the signal's reason; its own time limit is a result instead. */
  signal: AbortSignal;
}

export interface Stop {
  reason: StopReason;
  detail?: string;
}

/**
 * Resolves with whatever is the agent's own doing, its failures included. Rejects with an
 * InfrastructureError or a ConfigurationError for what is not. The caller emits `prompt` and `stop`.
 */
export type Agent = (session: Session) => Promise<Stop>;
