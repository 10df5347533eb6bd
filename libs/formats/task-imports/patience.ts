import type { Reason } from './draft.js';

/** Old commits' tests often no longer run on today's tools, so mining ends after this many failures in a row. */
const PATIENCE = { beforeFirstTask: 8, later: 15, withOneCause: 3 };

/** Causes that lie in the machine, and so will hit every commit. */
const CAUSES = {
  missing_program: /\b(npm|python3|go|cargo|mvn|cc|flock)(?:: command not found|` not found)/,
  no_network: /^The setup of .* could not reach a server/,
  registry_refuses: /\b(E40[13]|FETCH_40[13]|401 Unauthorized|403 Forbidden|Invalid authentication)\b/i,
};

export interface Halt {
  cause: keyof typeof CAUSES | 'many_failures' | 'interrupted';
  /** Failures in a row. */
  count: number;
  /** The one that is missing. */
  program?: string;
}

export function causeOf(output: string): keyof typeof CAUSES | undefined {
  return (Object.keys(CAUSES) as (keyof typeof CAUSES)[]).find((name) => CAUSES[name].test(output));
}

export function isBroken(reason: Reason): boolean {
  return ['setup_fails', 'solution_fails', 'needs_submodule', 'needs_lfs'].includes(reason);
}

/** Tells when to stop trying candidates whose tests don't work here. */
export class Patience {
  halt: Halt | undefined;
  private hasWorked = false;
  private failures = 0;
  private causes: string[] = [];

  worked(): void {
    [this.hasWorked, this.failures, this.causes] = [true, 0, []];
  }

  /** One that was known from an earlier candidate cost no time, and counts only for its cause. */
  failed(output: string, wasKnown: boolean): void {
    const cause = causeOf(output);
    this.causes = cause ? [...this.causes.filter((earlier) => earlier === cause), cause] : [];
    if (!wasKnown) this.failures++;
    if (cause && this.causes.length >= PATIENCE.withOneCause)
      this.halt ??= { cause, count: this.causes.length, program: CAUSES.missing_program.exec(output)?.[1] };
    else if (this.failures >= (this.hasWorked ? PATIENCE.later : PATIENCE.beforeFirstTask))
      this.halt ??= { cause: 'many_failures', count: this.failures };
  }
}
