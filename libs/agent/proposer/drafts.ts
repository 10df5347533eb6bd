import { InvalidFieldsError, parseFields } from '#core/issues';
import type { Proposal } from '#core/proposal';
import type { Brief } from '#core/proposer/brief';
import { shows } from '#core/proposer/clusters';
import { abridged } from '#core/proposer/excerpt';
import { sourceOf } from '#core/proposer/rules';
import { objectionTo } from '#core/proposer/vetting';
import { storable } from '#core/text';
import { isJsonObject, type ToolCall } from '../builtin/providers/provider.js';
import { draftSchema } from './instructions.js';

export interface Dropped {
  description: string;
  reason: string;
}

/** Bounds what is checked, and what is stored of the refusals. */
const MAX_DRAFTS = 40;

function proposalOf(draft: unknown, { sessions }: Brief): Proposal {
  const { source, ...rest } = parseFields(draftSchema, draft);
  // A model miscopies ids, and the record may point only to sessions that exist.
  const cited = sessions.filter(({ id }) => source.sessionIds.includes(id));
  const witnesses = cited.length > 0 ? cited : sessions.filter((session) => shows(session, source.signal));
  return { ...rest, source: sourceOf(source.signal, storable(source.summary), witnesses) };
}

/** Adds each sound draft of the calls to `accepted`, up to the brief's limit. Returns what is wrong with the others. */
export function takeDrafts(calls: readonly ToolCall[], brief: Brief, accepted: Proposal[]): Dropped[] {
  const lists = calls.map(({ input }) => (isJsonObject(input) ? input.proposals : undefined));
  if (lists.length === 0 || !lists.some(Array.isArray))
    return [
      {
        description: "The proposer's reply",
        reason: 'It holds no call of submit_proposals with a list of proposals.',
      },
    ];

  const objectionToDraft = (draft: unknown): string | null => {
    try {
      const proposal = proposalOf(draft, brief);
      // Asked to repair one, a model often sends the sound ones again too.
      if (accepted.some(({ payload }) => JSON.stringify(payload) === JSON.stringify(proposal.payload)))
        return null;
      const objection = objectionTo(proposal, brief, accepted);
      if (objection === null) accepted.push(proposal);
      return objection;
    } catch (error) {
      if (error instanceof InvalidFieldsError) return error.message;
      throw error;
    }
  };
  const drafts = lists.flatMap((list): unknown[] => (Array.isArray(list) ? list : []));
  return drafts.slice(0, MAX_DRAFTS).flatMap((draft, place) => {
    const reason = accepted.length < brief.limit ? objectionToDraft(draft) : null;
    if (reason === null) return [];
    const given =
      isJsonObject(draft) && typeof draft.description === 'string' ? draft.description.trim() : '';
    return [
      storable({
        description: abridged(given, 200) || `Proposal ${place + 1}`,
        reason: abridged(reason, 1000),
      }),
    ];
  });
}
