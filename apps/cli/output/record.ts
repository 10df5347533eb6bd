import type { Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { type Line, table } from './terminal.js';

export function timeText(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)}Z`;
}

export function auditTable(entries: readonly Schemas['AuditEntry'][]): Line[] {
  return table(
    ['When', 'Who', 'What', 'Of', 'Why'],
    entries.map(({ at, actor, action, subjectId, reason, detail }) => [
      timeText(at),
      actor,
      action.replaceAll('_', ' ') + (detail.simulated === true ? ' [simulated]' : ''),
      action === 'generation_created' ? `generation ${String(detail.generation)}` : shortId(subjectId ?? ''),
      reason ?? '',
    ]),
  );
}
