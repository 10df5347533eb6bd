import type { Actor } from '#core/projects/actor';
import { parseFields } from '#core/issues';
import { proposalSchema } from '#core/harness/proposal';
import type { Memories } from '#core/sessions/memory';
import { storable } from '#core/text';
import type { Store } from '#store/store';
import { MemoryService } from '../live/memory-service.js';
import { showToProposer } from '../mistakes/splits.js';
import { ModificationService } from '../modifications/modification-service.js';
import type { SessionClaim } from './claim-service.js';

const RECALL_HITS = 8;
const MAX_PROPOSALS = 10;
const AGENT: Actor = { name: 'agent', role: 'proposer' };

export interface SessionServices {
  recall(query: string): Promise<{ sessionId: string; createdAt: string; excerpt: string }[]>;
  propose(proposal: unknown): Promise<string>;
  memories: Memories;
}

/** What an agent may ask of Pawl in real work. A trial gets none of it, so no information can leave a trial. */
export function servicesFor(store: Store, { project, sessionId }: SessionClaim): SessionServices {
  let filed = 0;
  const [memories, author] = [new MemoryService(store), { ...AGENT, sessionId }];
  // The agent may propose, so it is kept from the holdout's sessions as any proposer is.
  const show = (ids: string[]): Promise<Set<string>> => showToProposer(store, project.id, ids, AGENT);
  return {
    memories: {
      search: (query) => memories.search(project, query),
      add: (fact) => memories.add(project, fact, author),
      correct: (id, fact) => memories.correct(project, id, fact, author),
      retire: (id) => memories.retire(project, id, author),
    },
    async recall(query) {
      const hits = await store.traces.recall(project.id, storable(query), RECALL_HITS);
      const withheld = await show(hits.map((hit) => hit.sessionId));
      return hits.flatMap((hit) =>
        withheld.has(hit.sessionId) ? [] : { ...hit, createdAt: hit.createdAt.toISOString() },
      );
    },
    async propose(given) {
      if (filed >= MAX_PROPOSALS) return `Not filed: a session may file ${MAX_PROPOSALS} proposals.`;
      const proposal = parseFields(proposalSchema, given);
      if ((await show([sessionId])).has(sessionId))
        return 'Not filed: a task that judges proposals was made from this session.';
      const { modification, isNew } = await new ModificationService(store).propose(
        project,
        proposal,
        AGENT,
        sessionId,
      );
      filed += Number(isNew);
      return isNew
        ? `Filed as modification ${modification.id}. It joins the harness only if it passes the gate.`
        : `Already on file as modification ${modification.id}, which is ${modification.state}.`;
    },
  };
}
