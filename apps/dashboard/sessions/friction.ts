import type { Schemas } from '#api/client/client';
import { INCIDENT_LABELS } from '#core/sentences/incident';

/** These say more than the event that they stand at: a flag's note, the class of an error. */
const WORTH_QUOTING = new Set(['flags', 'repeated_errors', 'undone_changes', 'missing_tool_failures']);

export interface Mark {
  label: string;
  detail?: string;
}

export function frictionByEvent(
  friction: Schemas['Friction'] | null,
  incidents: readonly Schemas['Incident'][] = [],
): Map<number, Mark[]> {
  const marks = new Map<number, Mark[]>();
  const add = (index: number, mark: Mark): unknown => marks.set(index, [...(marks.get(index) ?? []), mark]);
  for (const { signal, event, what } of incidents)
    add(event, {
      label: INCIDENT_LABELS[signal] ?? signal,
      detail: WORTH_QUOTING.has(signal) ? what : undefined,
    });
  for (const [signal, label = signal] of Object.entries(INCIDENT_LABELS)) {
    for (const index of friction?.signals[signal]?.events ?? [])
      if (!marks.get(index)?.some((mark) => mark.label === label)) add(index, { label });
  }
  return marks;
}
