import type { Schemas } from '#api/client/client';

export const CAUSES: Record<Schemas['Generation']['cause'], string> = {
  initial: 'Created',
  apply: 'Applied',
  revert: 'Reverted',
  rollback: 'Rolled back',
};
