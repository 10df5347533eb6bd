import type { Actor } from '#core/projects/actor';
import { advise } from '#core/remedies';
import { ConflictError, ForbiddenError } from '#core/errors';
import { withModel } from '#core/agents/model-choice';
import type { ModelChoice } from '#core/sessions/live';
import type { Head, SessionRequest } from '#core/sessions/session';
import { mapPage, type Page, type PageRequest } from '#store/page';
import type { Project, Session } from '#store/rows';
import type { Store } from '#store/store';
import type { SessionFilter } from '#store/tables/sessions/listing';
import type { LivePromptRow } from '#store/tables/sessions/sessions';
import type { TimedEvent } from '#store/tables/sessions/traces';
import { refuseIfOverdrawn } from './budgets.js';
import { ProjectTransaction } from './transaction.js';
import { queueWork } from './live/prompts.js';
import { lookUp } from './lookup.js';
import { showToProposer } from './mistakes/splits.js';
import { refuseIfHidden } from './trials/trial-service.js';
import { checkTree } from './uploaded-trees.js';

export interface Ask extends Omit<ModelChoice, 'effort'> {
  prompt: string;
  /** The session that this prompt follows up. The work goes on from its patch. */
  follows?: string;
}

/** In a folded list, `prompts` are all of those that it stands for. */
export type ListedSession = Session & { prompts?: LivePromptRow[] };

/** Real work under the live harness, and the traces of all sessions. */
export class SessionService {
  constructor(private readonly store: Store) {}

  /** Sets the commit of the project's repository that new sessions start from. */
  async setHead(project: Project, head: Head, actor: Actor): Promise<void> {
    await checkTree(this.store, head.workspace);
    await ProjectTransaction.run(this.store, project.id, actor, (tx) => tx.updateProject({ head }));
  }

  async ask(project: Project, ask: Ask, actor: Actor): Promise<Session> {
    const followed = ask.follows === undefined ? null : await this.followable(project, ask.follows, actor);
    return ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      const { tables } = tx;
      const { head, generation, conditions } = tx.project;
      const start = followed?.request ?? head;
      if (!start) {
        throw new ConflictError(
          `The server has no copy of the project's repository yet. ${advise('upload_head')}`,
        );
      }
      const request: SessionRequest = {
        prompt: ask.prompt,
        workspace: start.workspace,
        commit: start.commit,
        followsId: followed?.id ?? null,
        generation,
        conditions: {
          ...conditions,
          agent: withModel(followed?.request.conditions.agent ?? conditions.agent, ask),
        },
      };
      await refuseIfOverdrawn(tables, tx.project);
      return queueWork(tx, request);
    });
  }

  async get(project: Project, id: string, reader: Actor): Promise<Session> {
    const { store } = this;
    const session = await lookUp('session', id, (prefix) => store.sessions.startingWith(project.id, prefix));
    if (session.trialId)
      await refuseIfHidden(store, project, await store.trials.get(session.trialId), reader);
    const isReal = session.kind === 'work' || session.kind === 'imported';
    if (
      reader.role === 'proposer' &&
      isReal &&
      (await showToProposer(store, project.id, [session.id], reader)).has(session.id)
    )
      throw new ForbiddenError(
        'A task outside the train split was made from that session, so no proposer may see it.',
      );
    return session;
  }

  /** A session's title and friction quote it, so to list it to a proposer is to show it. */
  async list(
    project: Project,
    filter: SessionFilter,
    page: PageRequest,
    reader: Actor,
  ): Promise<Page<ListedSession>> {
    // A folded row quotes other prompts than its own, which may be withheld from a proposer.
    const fold = filter.fold && reader.role !== 'proposer';
    const found = await this.store.sessions.list(project.id, { ...filter, fold }, page);
    if (fold) {
      const prompts = await this.store.sessions.promptsOf(found.items.flatMap(({ liveId }) => liveId ?? []));
      return mapPage(found, (session) => ({
        ...session,
        prompts: prompts.filter(({ liveId }) => liveId === session.liveId),
      }));
    }
    if (reader.role !== 'proposer') return found;
    const withheld = await showToProposer(
      this.store,
      project.id,
      found.items.map(({ id }) => id),
      reader,
    );
    return { ...found, items: found.items.filter(({ id }) => !withheld.has(id)) };
  }

  events(session: Session, page: PageRequest): Promise<Page<TimedEvent>> {
    return this.store.traces.list(session.id, page);
  }

  patch({ result }: Session): Promise<Uint8Array> {
    if (!result || !('patch' in result))
      throw new ConflictError('Only real work that has finished has a patch.');
    return this.store.blobs.read(result.patch);
  }

  async cancel(project: Project, id: string, actor: Actor): Promise<Session> {
    const session = await this.get(project, id, actor);
    if (session.trialId)
      throw new ConflictError("That is a trial's session; cancel its experiment or batch.");
    if (session.kind === 'imported')
      throw new ConflictError('That session was imported, so nothing of it runs.');
    if (session.endedAt) throw new ConflictError(`The session has ended already: it is ${session.status}.`);
    return ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      await tx.tables.sessions.cancel(session.id);
      await tx.notify('session', session.id, true);
      return tx.tables.sessions.get(session.id);
    });
  }

  private async followable(
    project: Project,
    id: string,
    actor: Actor,
  ): Promise<{ id: string; request: SessionRequest }> {
    const { request, status, ...session } = await this.get(project, id, actor);
    if (!request) throw new ConflictError('Only real work that Pawl ran can be followed up.');
    if (request.live) throw new ConflictError('That is a prompt of a live session. Go on with it there.');
    if (status !== 'finished')
      throw new ConflictError(`Can't follow up a session that is ${status}; it must be finished.`);
    return { id: session.id, request };
  }
}
