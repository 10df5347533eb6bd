import { membersOf } from '#core/harness/harness';
import { GATE, LOOP } from '#core/projects/actor';
import { isSimulated } from '#core/agents/config';
import type { AuditAction, AuditEntry } from '#core/audit/chain';
import type { AuditReport, FrictionPeriod } from '#core/audit/report';
import { undoingIn } from '#core/sentences/audit';
import { DAY_MS } from '#core/duration';
import type { Friction } from '#core/friction/signals';
import { censusOf, meansOf } from '#core/friction/summary';
import { harnessDiff } from '#core/payloads/diff';
import type { Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { RealSample } from '#store/tables/experiments/samples';
import { budgetUse, spentSince } from '../budget-use.js';
import { comparableTrialsFilter, tasksOfSplit } from '../experiments/tasks.js';
import { checkpoint, liveHarness } from '../live-harness.js';
import { proposerRecord } from '../proposer/predictions.js';
import { anomaliesOf, UNUSUAL_ACTIONS } from './anomalies.js';
import { awaitingOperator } from './awaiting.js';
import { signOffOf } from './sign-off.js';

const MAX_DECISIONS = 200;
const MAX_REAL_SESSIONS = 1000;
const MAX_GENERATIONS = 8;
const TRAIN_SESSIONS = 100;

const DECISIONS: AuditAction[] = [
  'loop_decided',
  'modification_validated',
  'modification_approved',
  'modification_rejected',
  'modification_applied',
  'modification_overridden',
  'modification_retired',
  'modification_restored',
  'trials_voided',
  'experiment_failed',
  'project_changed',
  'project_frozen',
  'project_unfrozen',
  'audit_signed_off',
];

export async function auditReport(tables: Tables, project: Project, since: Date): Promise<AuditReport> {
  const live = await liveHarness(tables, project);
  const first = await checkpoint(tables, project, await tables.generations.liveAt(project.id, since));
  // The loop tells of its own rollbacks, as decisions.
  const rollbacks = (await tables.audit.rollbacks(project.id, since)).filter(
    ({ actor }) => actor !== LOOP.name,
  );
  const readEntries = async (actions: AuditAction[], limit?: number): Promise<AuditEntry[]> =>
    [...(await tables.audit.withActions(project.id, actions, { since, limit })), ...rollbacks].toSorted(
      (a, b) => b.number - a.number,
    );
  const entries = await readEntries(DECISIONS, MAX_DECISIONS + 1);
  const [signOff] = await tables.audit.withActions(project.id, ['audit_signed_off'], { limit: 1 });
  const real = await tables.samples.realSessions(project.id, since, MAX_REAL_SESSIONS);
  const train = await trainFriction(tables, project, first.generation.number);
  const underLive = real
    .filter(({ harnessDigest }) => harnessDigest === live.harness.digest)
    .map(({ friction }) => friction);
  const dueAt =
    (signOff?.at ?? project.createdAt).getTime() + project.conditions.policy.loop.auditDays * DAY_MS;
  const report = {
    project: project.name,
    since: since.toISOString(),
    until: new Date().toISOString(),
    simulated:
      isSimulated(project.conditions.agent) || entries.some(({ detail }) => detail.simulated === true),
    frozenReason: project.frozenReason,
    generations: { from: first.generation.number, to: project.generation },
    diff: harnessDiff(first.harness, live.harness),
    lastSignOff: signOff ? signOffOf(signOff) : null,
    signOffDueAt: new Date(dueAt).toISOString(),
    awaiting: await awaitingOperator(tables, project, live),
    spend: await spentSince(tables, project, since).then(({ usd, hasUnknownCost }) => ({
      usd,
      hasUnknownCost,
    })),
    budgets: await budgetUse(tables, project),
    friction: {
      real: periodsOf(byDay(real)),
      train: periodsOf(new Map([...train].map(([number, frictions]) => [`generation ${number}`, frictions]))),
    },
    decisions: await decisionsOf(tables, entries.slice(0, MAX_DECISIONS)),
    hasMoreDecisions: entries.length > MAX_DECISIONS,
    proposer: await proposerRecord(tables, project, since),
    artifacts: censusOf(membersOf(live.modifications), [
      ...underLive,
      ...(train.get(project.generation) ?? []),
    ]),
  };
  const unusual = await readEntries(UNUSUAL_ACTIONS);
  return { ...report, anomalies: anomaliesOf({ project, live, report, entries: unusual, real }) };
}

async function trainFriction(
  tables: Tables,
  project: Project,
  from: number,
): Promise<Map<number, Friction[]>> {
  const digests = (await tasksOfSplit(tables, project, 'train')).map(({ digest }) => digest);
  const perTask = Math.ceil(TRAIN_SESSIONS / (digests.length || 1));
  const { items } = await tables.generations.list(project.id, { limit: MAX_GENERATIONS });
  const frictions = new Map<number, Friction[]>();
  // A rollback gives two generations one harness, and so the same trials. They count for the later one.
  const distinct = items.filter(
    (one) =>
      one.number >= from && one === items.find(({ harnessDigest }) => harnessDigest === one.harnessDigest),
  );
  for (const { number, harnessDigest } of distinct.toReversed()) {
    const sessions = await tables.samples.trialSessions(
      comparableTrialsFilter(project, harnessDigest),
      digests,
      perTask,
    );
    if (sessions.length > 0)
      frictions.set(
        number,
        sessions.map(({ friction }) => friction),
      );
  }
  return frictions;
}

function byDay(sessions: readonly RealSample[]): Map<string, Friction[]> {
  const days = new Map<string, Friction[]>();
  for (const { createdAt, friction } of sessions.toReversed()) {
    const day = createdAt.toISOString().slice(0, 10);
    days.set(day, [...(days.get(day) ?? []), friction]);
  }
  return days;
}

function periodsOf(groups: Map<string, Friction[]>): FrictionPeriod[] {
  return [...groups].map(([period, frictions]) => ({
    period,
    sessions: frictions.length,
    means: Object.fromEntries(Object.entries(meansOf(frictions)).map(([signal, { mean }]) => [signal, mean])),
  }));
}

async function decisionsOf(
  tables: Tables,
  entries: readonly AuditEntry[],
): Promise<AuditReport['decisions']> {
  const text = (value: unknown): string | null => (typeof value === 'string' ? value : null);
  const modificationOf = ({ action, subjectId, detail }: AuditEntry): string | null =>
    action.startsWith('modification_') ? subjectId : text(detail.modificationId);
  const modifications = await tables.modifications.getMany([
    ...new Set(entries.flatMap((entry) => modificationOf(entry) ?? [])),
  ]);
  const descriptions = new Map(modifications.map(({ id, description }) => [id, description]));
  // Where the loop recorded a decision on a candidate, that entry replaces the state changes that led to it.
  const evidenceOf = (entry: AuditEntry): string =>
    `${modificationOf(entry)} ${text(entry.detail.experimentId)}`;
  const told = new Set(entries.filter(({ action }) => action === 'loop_decided').map(evidenceOf));
  const isTold = (entry: AuditEntry): boolean =>
    entry.action.startsWith('modification_') &&
    [GATE.name, LOOP.name].includes(entry.actor) &&
    told.has(evidenceOf(entry));
  return entries
    .filter((entry) => !isTold(entry))
    .map((entry) => {
      const { number, at, actor, action, reason, detail, subjectId } = entry;
      const modificationId = modificationOf(entry);
      return {
        number,
        at: at.toISOString(),
        actor,
        action,
        outcome: undoingIn(entry) ?? text(detail.outcome ?? detail.verdict),
        description:
          action === 'generation_created'
            ? `Generation ${String(detail.generation)} restores generation ${String(detail.restores)}`
            : (descriptions.get(modificationId ?? '') ?? text(detail.description)),
        modificationId,
        experimentId: action === 'experiment_failed' ? subjectId : text(detail.experimentId),
        reason,
      };
    });
}
