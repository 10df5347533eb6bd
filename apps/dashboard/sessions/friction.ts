import type { Schemas } from '#api/client/client';

/** The signals that point at something gone wrong, as one event of each is called. */
export const TROUBLES = {
  repeated_errors: 'Repeated error',
  retracements: 'Retracement',
  avoidable_prompts: 'Avoidable prompt',
  missing_tool_failures: 'Missing tool',
  harness_activation_failures: 'Activation failure',
  harness_adherence_misses: 'Adherence miss',
};

export function frictionByEvent(friction: Schemas['Friction'] | null): Map<number, string[]> {
  const marks = new Map<number, string[]>();
  for (const [signal, label] of Object.entries(TROUBLES)) {
    for (const index of new Set(friction?.signals[signal]?.events))
      marks.set(index, [...(marks.get(index) ?? []), label]);
  }
  return marks;
}

/** Null where the trace can't show any of them, which is not zero. */
export function troubleCount(friction: Schemas['Friction'] | null): number | null {
  const counts = Object.keys(TROUBLES).flatMap((signal) => friction?.signals[signal]?.count ?? []);
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : null;
}
