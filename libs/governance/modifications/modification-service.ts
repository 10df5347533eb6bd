import type { Actor } from '#core/actor';
import type { AuditEntry } from '#core/audit-chain';
import { digestOf } from '#core/digest';
import { ConflictError, InvalidInputError } from '#core/errors';
import { type Layer, needsApproval } from '#core/layers';
import type { State } from '#core/lifecycle';
import { harnessDiff } from '#core/payloads/diff';
import { fingerprintOf, layerOf, type Payload } from '#core/payloads/payload';
import type { Proposal } from '#core/proposal';
import type { Page, PageRequest } from '#store/page';
import type { Modification, Project } from '#store/rows';
import type { Store } from '#store/store';
import { Change } from '../change.js';
import { stopExperimentOf } from '../experiments/ending.js';
import { tasksOfSplit } from '../experiments/tasks.js';
import { checkpoint, harnessOf, liveHarness } from '../live-harness.js';
import { activeWith, candidateHarness, evidenceKeyOf } from './candidate.js';
import { evidenceFault } from './evidence.js';
import { findModification, move } from './move.js';

export interface ModificationDetail {
  modification: Modification;
  diff: string;
  children: Modification[];
  history: AuditEntry[];
  /** Why it can't be applied on its evidence as things stand; null if it can. */
  evidenceFault: string | null;
}

export class ModificationService {
  constructor(private readonly store: Store) {}

  /** Submitting the same again gives the modification that already stands for it. */
  propose(
    project: Project,
    proposal: Proposal,
    actor: Actor,
    sessionId: string | null = null,
  ): Promise<{ modification: Modification; isNew: boolean }> {
    return Change.run(this.store, project.id, actor, async (change) => {
      const { tables } = change;
      const { description, payload, metric } = proposal;
      const fingerprint = fingerprintOf(payload);
      const twins = await tables.modifications.withFingerprint(project.id, fingerprint);
      const same = twins.find(
        (twin) => digestOf(twin.payload) === digestOf(payload) && twin.metric === metric,
      );
      if (same && (await stillStands(change, same))) return { modification: same, isNew: false };

      const parent = proposal.parent ? await referredTo(change, 'parent', proposal.parent) : twins[0];
      const modification = await tables.modifications.create({
        projectId: project.id,
        description,
        payload,
        fingerprint,
        metric,
        layer: await layerIn(change, payload),
        parentId: parent?.id ?? null,
        sessionId,
        proposedBy: actor.name,
      });
      // Throwing here undoes the row, so a change that can't be tried is never stored.
      candidateHarness(change.project, await liveHarness(tables, change.project), modification);
      const detail = { description, layer: modification.layer, payloadDigest: digestOf(payload), sessionId };
      await change.record('modification_proposed', { subjectId: modification.id, detail });
      await change.notify('modification', modification.id);
      return { modification, isNew: true };
    });
  }

  /** A payload never changes, so this approves exactly what the operator read. */
  approve(project: Project, id: string, reason: string | undefined, actor: Actor): Promise<Modification> {
    return Change.run(this.store, project.id, actor, async (change) => {
      const modification = await findModification(change.tables, project.id, id);
      if (!needsApproval(modification.layer)) {
        throw new ConflictError(
          `A change in layer ${modification.layer} needs no approval; validate it, then apply it.`,
        );
      }
      if (modification.approvedBy !== null) return modification;
      if (modification.state !== 'proposed') {
        throw new ConflictError(
          `Can't approve a modification that is ${modification.state}; it must be proposed.`,
        );
      }
      const detail = { payloadDigest: digestOf(modification.payload) };
      await change.record('modification_approved', { subjectId: modification.id, reason, detail });
      await change.notify('modification', modification.id);
      return change.tables.modifications.update(modification.id, { approvedBy: actor.name });
    });
  }

  reject(project: Project, id: string, reason: string | undefined, actor: Actor): Promise<Modification> {
    return Change.run(this.store, project.id, actor, async (change) => {
      const rejected = await move(change, await findModification(change.tables, project.id, id), 'reject', {
        reason,
      });
      await stopExperimentOf(change, rejected, 'Its modification was rejected.');
      return rejected;
    });
  }

  list(
    project: Project,
    filter: { state?: State; layer?: Layer },
    page: PageRequest,
  ): Promise<Page<Modification>> {
    return this.store.modifications.list(project.id, filter, page);
  }

  async detail(project: Project, id: string): Promise<ModificationDetail> {
    const { store } = this;
    const modification = await findModification(store, project.id, id);
    const applied = await store.generations.thatApplied(project.id, modification.id);
    const before = await checkpoint(store, project, applied ? applied.number - 1 : project.generation);
    return {
      modification,
      diff: harnessDiff(before.harness, harnessOf(activeWith(before.modifications, modification))),
      children: await store.modifications.children(modification.id),
      history: await store.audit.about(project.id, modification.id),
      evidenceFault: await evidenceFault(store, project, modification),
    };
  }
}

/** A rejection stands for as long as the question that the gate answered is the same. */
async function stillStands({ tables, project }: Change, modification: Modification): Promise<boolean> {
  if (modification.state === 'retired') return false;
  if (modification.state !== 'rejected') return true;
  if (!modification.experimentId) return false;
  const { evidenceKey, reading } = await tables.experiments.get(modification.experimentId);
  if (reading.verdict !== 'no_gain' && reading.verdict !== 'regressed') return false;
  const live = await liveHarness(tables, project);
  const candidate = harnessOf(activeWith(live.modifications, modification));
  return (
    evidenceKey ===
    evidenceKeyOf(project, live.harness, candidate, await tasksOfSplit(tables, project, 'holdout'))
  );
}

async function layerIn(change: Change, payload: Payload): Promise<Layer> {
  if (payload.kind !== 'removal') return layerOf(payload);
  return (await referredTo(change, 'payload.modification', payload.modification)).layer;
}

async function referredTo({ tables, project }: Change, field: string, id: string): Promise<Modification> {
  const [modification] = await tables.modifications.startingWith(project.id, id);
  if (!modification) {
    throw new InvalidInputError(
      `${field} names no modification of this project; \`pawl modification list\` has their ids.`,
    );
  }
  return modification;
}
