import type { Schemas } from '#api/client/client';
import { ENDING_LABELS } from '#core/sentences/ending';
import { words } from '../ui/text.js';

export interface Entry {
  index: number;
  look: 'prompt' | 'reply' | 'call' | 'result' | 'error' | 'note';
  label: string;
  text: string;
  /** A subagent's event, or a step of a composite tool. */
  isNested: boolean;
}

/** An event as a transcript shows it. A reply that only calls a tool has nothing to show. */
export function entryOf({ index, event }: Schemas['TimedEvent']): Entry[] {
  const [look, label, text] = describe(event);
  if (event.type === 'model_reply' && text.trim() === '') return [];
  const isNested = event.parentCallId !== undefined || 'stepOf' in event;
  return [{ index, look, label, text: text.trimEnd(), isNested }];
}

function describe(event: Schemas['TraceEvent']): [Entry['look'], string, string] {
  switch (event.type) {
    case 'prompt':
      return ['prompt', 'Prompt', event.text];
    case 'interruption':
      return ['prompt', 'Interrupted', 'The user stopped the agent.'];
    case 'model_reply':
      return event.replayed
        ? ['note', 'Played back', event.text || 'A recorded reply']
        : ['reply', 'Agent', event.text];
    case 'model_error':
      return ['error', 'Model error', event.message];
    case 'tool_call':
      return ['call', event.tool, inputText(event.input)];
    case 'tool_result':
      return event.isError
        ? ['error', words(event.failure ?? 'error'), event.output]
        : ['result', words(event.failure ?? 'result'), event.output];
    case 'output':
      return ['result', event.stream, event.text];
    case 'artifact':
      return [
        event.status === 'failed' ? 'error' : 'note',
        words(event.status),
        withDetail(event.artifact, event.detail),
      ];
    case 'veto':
      return ['error', 'Veto', `${event.artifact} refused: ${event.reason}`];
    case 'subagent':
      return ['note', 'Subagent', `${event.subagent}: ${words(event.verdict).toLowerCase()}`];
    case 'compaction':
      return ['note', 'Compacted', `The ${event.by}'s summary replaced the transcript so far.`];
    case 'growth':
      return ['note', 'Grew', `${event.artifact}, for this session`];
    case 'stop':
      return [
        event.reason === 'completed' ? 'note' : 'error',
        'Stop',
        withDetail(words(ENDING_LABELS[event.reason]), event.detail),
      ];
  }
}

function withDetail(text: string, detail: string | undefined): string {
  return detail ? `${text}: ${detail}` : text;
}

/** A call's arguments by name, with their text as it is and not as JSON would escape it. */
function inputText(input: unknown): string {
  if (input === null || typeof input !== 'object')
    return typeof input === 'string' ? input : (JSON.stringify(input) ?? '');
  const parts = Object.entries(input);
  const [only] = parts;
  if (parts.length === 1 && typeof only?.[1] === 'string') return only[1];
  return parts
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value.trimEnd() : JSON.stringify(value)}`)
    .join('\n');
}
