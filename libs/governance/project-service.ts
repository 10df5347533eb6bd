import type { Actor } from '#core/actor';
import { withoutValues } from '#core/agent-config';
import { changedSince, type Conditions } from '#core/conditions';
import { digestOf } from '#core/digest';
import { ConflictError, InvalidInputError, NotFoundError } from '#core/errors';
import { composeHarness, harnessProblems } from '#core/harness';
import { type Registration, projectNameSchema } from '#core/project';
import type { Page, PageRequest } from '#store/page';
import type { Project } from '#store/rows';
import type { Store } from '#store/store';
import { Change } from './change.js';
import { liveHarness } from './live-harness.js';
import { checkTree } from './uploaded-trees.js';

export class ProjectService {
  constructor(private readonly store: Store) {}

  async named(name: string): Promise<Project> {
    const valid = projectNameSchema.safeParse(name);
    const project = valid.success ? await this.store.projects.named(valid.data) : null;
    if (!project) throw new NotFoundError(`There is no project named ${JSON.stringify(name)}.`);
    return project;
  }

  list(page: PageRequest): Promise<Page<Project>> {
    return this.store.projects.list(page);
  }

  /** Creates the project, or puts these conditions in force. Registering the same again changes nothing. */
  async register(name: string, registration: Registration, actor: Actor): Promise<Project> {
    const { agent, policy, tasks, checkout } = registration;
    const unknown = await this.store.suites.unknownTasks(tasks);
    for (const digest of new Set(unknown.flatMap((task) => Object.values(task.files)))) {
      await checkTree(this.store, digest);
    }
    return this.store.transaction(async (tables) => {
      const conditions: Conditions = { suiteDigest: await tables.suites.put(tasks), agent, policy };
      const isNew = await tables.projects.create(name, conditions, checkout);
      const project = await tables.projects.named(name);
      if (!project) throw new InvalidInputError(`${name} can't name a project.`);
      const change = await Change.within(tables, project.id, actor);
      if (isNew) await begin(change);
      else await putInForce(change, conditions);
      if (checkout && digestOf(checkout) !== digestOf(change.project.checkout))
        await change.updateProject({ checkout });
      return change.project;
    });
  }

  /** Once this returns nothing activates, since applying takes the same lock. */
  freeze(project: Project, reason: string, actor: Actor): Promise<Project> {
    return Change.run(this.store, project.id, actor, async (change) => {
      await freeze(change, reason);
      return change.project;
    });
  }

  unfreeze(project: Project, reason: string | undefined, actor: Actor): Promise<Project> {
    return Change.run(this.store, project.id, actor, async (change) => {
      if (change.project.frozenReason !== null) {
        await change.updateProject({ frozenReason: null });
        await change.record('project_unfrozen', { reason });
      }
      return change.project;
    });
  }
}

export async function freeze(change: Change, reason: string, actor: Actor = change.actor): Promise<void> {
  await change.updateProject({ frozenReason: reason });
  await change.record('project_frozen', { reason }, actor);
}

export function refuseIfFrozen({ frozenReason }: Project): void {
  if (frozenReason !== null) {
    throw new ConflictError(
      `The project is frozen (${frozenReason}). An operator can run \`pawl loop unfreeze\`.`,
    );
  }
}

async function begin(change: Change): Promise<void> {
  const { tables, project, actor } = change;
  const base = composeHarness([]);
  await tables.generations.putHarness(base);
  await tables.generations.create({
    projectId: project.id,
    number: project.generation,
    harnessDigest: base.digest,
    modificationIds: [],
    cause: 'initial',
    reason: null,
    actor: actor.name,
  });
  await change.record('project_registered', { detail: forRecord(project.conditions) });
  await change.notify('project', project.id);
}

async function putInForce(change: Change, conditions: Conditions): Promise<void> {
  const changed = changedSince(change.project, { ...change.project, conditions });
  if (changed.length === 0) return;
  if (changed.includes('agent')) {
    const { harness } = await liveHarness(change.tables, change.project);
    const problems = harnessProblems(harness, conditions.agent);
    if (problems.length > 0) {
      throw new ConflictError(
        `This agent can't run the live harness: ${problems.join(' ')} Revert that first, or give the project another name.`,
      );
    }
  }
  await change.updateProject({ conditions });
  await change.record('project_changed', { detail: { changed, ...forRecord(conditions) } });
}

function forRecord(conditions: Conditions): Record<string, unknown> {
  return { ...conditions, agent: withoutValues(conditions.agent) };
}
