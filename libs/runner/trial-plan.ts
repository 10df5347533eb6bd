import type { AgentConfig } from '#core/agent-config';
import type { BlobSource } from '#core/file-tree';
import type { Harness } from '#core/harness';
import type { Limits } from '#core/limits';
import type { Prices } from '#core/prices';
import type { Task } from '#core/task';
import type { TraceEvent } from '#core/trace';
import type { TrialMode } from '#core/trial';

/** Everything that one trial needs. None of it is a file of the operator's. */
export interface TrialPlan {
  mode: TrialMode;
  task: Task;
  harness: Harness;
  agent: AgentConfig;
  limits: Limits;
  prices: Prices;
  /** The operator's repository and suite, hidden even where they lie under a system folder. */
  privatePaths: readonly string[];
}

export interface TrialHooks {
  /** Secrets are already redacted. */
  emit(event: TraceEvent): void;
  signal: AbortSignal;
}

export interface RunnerOptions {
  /** Pawl's data folder. Worktrees and the cache of start repositories live below it. */
  home: string;
  blobs: BlobSource;
  /** Where keys and a command agent's listed variables come from. */
  env: NodeJS.ProcessEnv;
}
