import { InvalidInputError, NotFoundError } from '#core/errors';
import { byRank } from '#core/gate/ranking';
import type { Actor } from '#core/projects/actor';
import type { Modification, Project } from '#store/rows';
import type { Store } from '#store/store';
import type { ExperimentWithModification } from '#store/tables/experiments/experiments';
import { findModification } from '../modifications/move.js';
import { ProjectTransaction } from '../transaction.js';
import type { Effort } from './precedent.js';
import { validate } from './validate.js';

export interface Race {
  id: string;
  /** From best to worst. */
  experiments: ExperimentWithModification[];
}

function refuseIfUnfair(entrants: readonly Modification[]): void {
  if (new Set(entrants.map(({ id }) => id)).size < entrants.length)
    throw new InvalidInputError('Two of the candidates are the same; name each once.');
  if (new Set(entrants.map(({ metric, goal }) => `${metric} ${goal}`)).size > 1)
    throw new InvalidInputError(
      'The candidates have different metrics or goals, so they have no ranking. Give them one of each.',
    );
}

/**
 * Several candidates against the live harness at once. Each has an experiment of its own, which ends as soon as it is
 * going nowhere. They share baseline trials, the chance of a false admission, the concurrency and the budget.
 */
export class RaceService {
  constructor(private readonly store: Store) {}

  async start(
    project: Project,
    modificationIds: readonly string[],
    effort: Effort,
    actor: Actor,
  ): Promise<Race> {
    const race = { id: crypto.randomUUID(), entrants: modificationIds.length };
    await ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      const entrants: Modification[] = [];
      for (const id of modificationIds) entrants.push(await findModification(tx.tables, project.id, id));
      refuseIfUnfair(entrants);
      const share = {
        ...effort,
        race,
        concurrency: Math.ceil(effort.concurrency / race.entrants),
        maxUsd: (effort.maxUsd ?? tx.project.conditions.policy.budgets.validation.usd) / race.entrants,
      };
      const experimentIds: string[] = [];
      for (const { id } of entrants)
        experimentIds.push((await validate(tx, await tx.tables.modifications.get(id), share)).id);
      await tx.record('race_started', { subjectId: race.id, detail: { experimentIds } });
    });
    return this.get(project, race.id);
  }

  async get(project: Project, id: string): Promise<Race> {
    const { audit, experiments } = this.store;
    const entry = (await audit.about(project.id, id)).find(({ action }) => action === 'race_started');
    if (!entry) throw new NotFoundError(`There is no race ${id}.`);
    const found: ExperimentWithModification[] = [];
    for (const first of entry.detail.experimentIds as string[]) {
      // One that was extended or resumed goes on under another id.
      const { evidenceKey, design } = await experiments.get(first);
      const latest = (await experiments.withKey(project.id, evidenceKey)).findLast(
        (one) => one.design.primary === design.primary && one.design.goal === design.goal,
      );
      found.push(...(await experiments.startingWith(project.id, latest?.id ?? first)));
    }
    return { id, experiments: found.toSorted(byRank) };
  }
}
