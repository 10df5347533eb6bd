import type { TraceEvent } from '../trace.js';
import type { Call } from './calls.js';
import type { Friction } from './signals.js';

const SUBAGENT_KINDS = ['subagent_definition', 'subagent_prompt', 'subagent_toolset'];

export interface ArtifactUse {
  bySlot: Map<string, Friction['artifacts'][string]>;
  /** Indexes of events. */
  available: number[];
  loaded: number[];
  failures: number[];
}

/** What the trace says of each part of the harness. One that is loaded and never called counts as used once. */
export function artifactUseOf(events: readonly TraceEvent[], calls: readonly Call[]): ArtifactUse {
  const bySlot: ArtifactUse['bySlot'] = new Map();
  const [available, loaded] = [new Map<string, number>(), new Map<string, number>()];
  const failures: number[] = [];
  const count = (slot: string, what: 'uses' | 'errors'): void => {
    const tally = bySlot.get(slot);
    if (tally) tally[what]++;
  };
  const load = (slot: string, at: number): void => {
    if (bySlot.has(slot) && !loaded.has(slot)) loaded.set(slot, at);
  };

  for (const [at, event] of events.entries()) {
    if (event.type === 'veto') count(event.artifact, 'uses');
    if (event.type === 'subagent')
      for (const kind of SUBAGENT_KINDS) count(`${kind}:${event.subagent}`, 'uses');
    if (event.type !== 'artifact') continue;
    if (!bySlot.has(event.artifact)) {
      bySlot.set(event.artifact, { uses: 0, errors: 0 });
      available.set(event.artifact, at);
    }
    if (event.status === 'loaded') load(event.artifact, at);
    if (event.status !== 'failed') continue;
    count(event.artifact, 'errors');
    failures.push(at);
  }

  for (const { kind, subject, call, result, at, resultAt } of calls) {
    const slot = kind === 'skill' ? `skill:${subject}` : `tool:${call.tool}`;
    if (kind === 'skill' && result.isError) {
      count(slot, 'errors');
      failures.push(resultAt);
    } else if (result.failure === undefined) {
      count(slot, 'uses');
      load(slot, at);
    }
  }
  for (const [slot, tally] of bySlot) if (loaded.has(slot)) tally.uses ||= 1;

  const inOrder = (indexes: Iterable<number>): number[] => [...indexes].toSorted((a, b) => a - b);
  return {
    bySlot,
    available: [...available.values()],
    loaded: inOrder(loaded.values()),
    failures: inOrder(failures),
  };
}
