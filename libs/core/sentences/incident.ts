// The dashboard imports this file, so it imports nothing that runs.
import type { Signal } from '../friction/signals.js';

/** The signals that mean that something went wrong, each with the name of one such event. */
export const INCIDENT_LABELS: Partial<Record<string, string>> = {
  flags: 'Flag',
  corrections: 'Correction',
  interruptions: 'Interruption',
  declined_calls: 'Declined call',
  undone_changes: 'Undone change',
  repeated_errors: 'Repeated error',
  retracements: 'Retracement',
  avoidable_prompts: 'Avoidable prompt',
  missing_tool_failures: 'Missing tool',
  harness_activation_failures: 'Activation failure',
  harness_adherence_misses: 'Adherence miss',
} satisfies Partial<Record<Signal, string>>;

/** The total of those signals. Null, not zero, if these traces can't show any of them. */
export function frictionCount(
  ...frictions: ({ signals: Partial<Record<string, { count: number }>> } | null)[]
): number | null {
  const counts = frictions.flatMap((friction) =>
    Object.keys(INCIDENT_LABELS).flatMap((signal) => friction?.signals[signal]?.count ?? []),
  );
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}
