import type { Awaiting } from '#core/audit/report';
import { harnessDiff } from '#core/payloads/diff';
import { changedSince } from '#core/projects/conditions';
import type { Project } from '#store/rows';
import type { Tables } from '#store/store';
import { type Checkpoint } from '../live-harness.js';
import { harnessWith } from '../modifications/candidate.js';
import { awaitsApproval } from '../modifications/evidence.js';
import { vetoEndsAt } from './sign-off.js';

/** The open modifications that only an operator can move on, or can still stop. */
export async function awaitingOperator(
  tables: Tables,
  project: Project,
  live: Checkpoint,
): Promise<Awaiting[]> {
  const open = await tables.modifications.open(project.id);
  const isLoopScheduled = project.frozenReason === null && Boolean(project.conditions.policy.loop.everyHours);
  const verdicts = await tables.experiments.verdicts(open.flatMap(({ experimentId }) => experimentId ?? []));
  const awaiting: Awaiting[] = [];
  for (const modification of open) {
    const { id, description, layer, state, experimentId } = modification;
    const isTradeoff = verdicts.get(experimentId ?? '') === 'tradeoff';
    const hasVerdict = isTradeoff || state === 'validated';
    const isApproved = modification.approvedBy !== null;
    const experiment =
      experimentId && (hasVerdict || isApproved) ? await tables.experiments.get(experimentId) : null;
    const isStale =
      hasVerdict &&
      experiment !== null &&
      (experiment.voidReason !== null || changedSince(experiment, project).length > 0);
    const vetoEnds = layer === 'D' ? await vetoEndsAt(tables, project, id) : null;
    const waits: [Awaiting['waitsFor'], boolean][] = [
      ['approval', awaitsApproval(modification)],
      ['tradeoff', isTradeoff && !isStale],
      // These two stay when stale, since the loop renews the evidence and then applies the change.
      ['veto_period', vetoEnds !== null],
      ['sign_off', state === 'validated' && layer === 'D'],
      ['apply', state === 'validated' && !isStale],
      ['validation', isStale || (isApproved && experiment?.status !== 'running')],
    ];
    const [waitsFor] = waits.find(([, applies]) => applies) ?? [];
    if (!waitsFor) continue;
    const diff = harnessDiff(live.harness, harnessWith(live.modifications, modification));
    awaiting.push({
      modificationId: id,
      description,
      layer,
      waitsFor,
      isStale,
      isSimulated: experiment?.spend.simulated ?? false,
      isLoopScheduled,
      appliesAt: vetoEnds?.toISOString() ?? null,
      diff,
    });
  }
  return awaiting;
}
