import type { Schemas } from '#api/client/client';
import { shortId } from '#core/format';

const TITLE_LENGTH = 300;

export function titleOf({ id, request, origin }: Schemas['Session']): string {
  return (request?.prompt ?? origin?.title)?.slice(0, TITLE_LENGTH) || `Session ${shortId(id)}`;
}

export function kindOf({ kind, origin, liveId }: Schemas['Session']): string {
  if (origin) return `Imported from ${origin.format}`;
  if (liveId) return 'A prompt in a chat';
  return kind === 'work' ? 'Asked of the agent' : `A ${kind}'s session`;
}
