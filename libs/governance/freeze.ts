import type { Actor } from '#core/actor';
import { ConflictError } from '#core/errors';
import type { Project } from '#store/rows';
import type { Change } from './change.js';
import { stopLoop } from './loop/ending.js';

/** Applying takes the same lock, and queued trials are taken back, so both have stopped when this commits. */
export async function freeze(change: Change, reason: string, actor: Actor = change.actor): Promise<void> {
  await change.updateProject({ frozenReason: reason });
  await change.record('project_frozen', { reason }, actor);
  await stopLoop(change, 'cancelled', `Frozen: ${reason}`);
  await change.tables.trials.unqueueAutonomous(change.project.id);
}

export function refuseIfFrozen({ frozenReason }: Project): void {
  if (frozenReason !== null) {
    throw new ConflictError(
      `The project is frozen (${frozenReason}). An operator can run \`pawl loop unfreeze\`.`,
    );
  }
}
