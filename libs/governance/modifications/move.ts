import type { Actor } from '#core/actor';
import type { AuditAction } from '#core/audit-chain';
import { type Move, nextState } from '#core/lifecycle';
import type { Modification } from '#store/rows';
import type { Change, Note } from '../change.js';
import { lookUp } from '../lookup.js';
import type { Tables } from '#store/store';

const ACTIONS: Record<Move, AuditAction> = {
  admit: 'modification_validated',
  reopen: 'modification_reopened',
  reject: 'modification_rejected',
  apply: 'modification_applied',
  override: 'modification_overridden',
  retire: 'modification_retired',
  restore: 'modification_restored',
};

/** The only way in which a modification's state changes. */
export async function move(
  change: Change,
  modification: Modification,
  how: Move,
  note: Omit<Note, 'subjectId'>,
  actor?: Actor,
): Promise<Modification> {
  const state = nextState(modification.state, how);
  const moved = await change.tables.modifications.update(modification.id, { state });
  const detail = { from: modification.state, to: state, ...note.detail };
  await change.record(ACTIONS[how], { subjectId: modification.id, reason: note.reason, detail }, actor);
  await change.notify('modification', modification.id);
  return moved;
}

export function findModification(tables: Tables, projectId: string, id: string): Promise<Modification> {
  return lookUp('modification', id, (prefix) => tables.modifications.startingWith(projectId, prefix));
}
