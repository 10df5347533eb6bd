import type { Actor } from '#core/actor';
import type { AuditAction } from '#core/audit-chain';
import { storable } from '#core/text';
import type { Notice } from '#store/notices';
import type { Project } from '#store/rows';
import type { Store, Tables } from '#store/store';

export interface Note {
  subjectId?: string;
  reason?: string | null;
  detail?: Record<string, unknown>;
}

/**
 * One transaction under the project's lock. Every change of a project's state goes through one,
 * so changes have a single order, and each commits with its audit entry or not at all.
 */
export class Change {
  private readonly committed: (() => void)[] = [];

  private constructor(
    readonly tables: Tables,
    public project: Project,
    readonly actor: Actor,
  ) {}

  static async run<T>(
    store: Store,
    projectId: string,
    actor: Actor,
    work: (change: Change) => Promise<T>,
  ): Promise<T> {
    const [change, result] = await store.transaction(async (tables) => {
      const begun = await Change.within(tables, projectId, actor);
      return [begun, await work(begun)] as const;
    });
    for (const callback of change.committed) callback();
    return result;
  }

  static async within(tables: Tables, projectId: string, actor: Actor): Promise<Change> {
    return new Change(tables, await tables.projects.lock(projectId), actor);
  }

  afterCommit(callback: () => void): void {
    this.committed.push(callback);
  }

  async updateProject(data: Parameters<Tables['projects']['update']>[1]): Promise<void> {
    this.project = await this.tables.projects.update(this.project.id, data);
    await this.notify('project', this.project.id, true);
  }

  record(action: AuditAction, note: Note = {}, actor: Actor = this.actor): Promise<void> {
    return recordIn(this.tables, this.project.id, actor, action, note);
  }

  notify(subject: Notice['subject'], id: string, wakeWorkers = false): Promise<void> {
    return this.tables.notify({ projectId: this.project.id, subject, id, wakeWorkers });
  }
}

export function recordIn(
  tables: Tables,
  chain: string,
  actor: Actor,
  action: AuditAction,
  note: Note,
): Promise<void> {
  const { subjectId = null, reason = null, detail = {} } = storable(note);
  return tables.audit.append({ chain, actor: actor.name, action, subjectId, reason, detail });
}
