import { z } from 'zod';
import { type Check, checkDigest } from '#core/checks/check';
import { ConflictError, InvalidInputError } from '#core/errors';
import { advise } from '#core/remedies';
import { type Incident, isObjection } from '#core/friction/signals';
import { judgeOf, NO_JUDGE } from '#core/judge/judge';
import { WORKTREE } from '#core/paths';
import { draftTask, sessionTaskSchema } from '#core/replay/task-draft';
import { withFreeIds } from '#core/rules/drafting/draft';
import { rulesIn } from '#core/rules/rules';
import { originSchema } from '#core/sessions/session';
import type { TraceEvent } from '#core/sessions/trace';
import { type Split, splitSchema } from '#core/tasks/task';
import type { Project, Session } from '#store/rows';
import type { Tables } from '#store/store';
import { repositoryRoot } from '../checks/stored-sessions.js';
import { liveHarness } from '../live-harness.js';
import { countedIncidents, flagsOf } from './incidents.js';
import { sessionSplits, suiteTasks } from './splits.js';

export const taskDraftSchema = sessionTaskSchema
  .extend({
    sessionId: z.string(),
    split: splitSchema,
    isInSuite: z.boolean().describe("The suite's checks hold this one already"),
    start: originSchema
      .pick({ commit: true, branch: true, uncommitted: true, root: true })
      .extend({ at: z.iso.datetime() }),
  })
  .meta({ id: 'TaskDraft' });
export type TaskDraft = z.infer<typeof taskDraftSchema>;

export interface TaskWish {
  /** Asks for a replay: from this event of the session, or from wherever the mistake was made. */
  at?: number | 'mistake';
  turns: number;
  check?: Check;
  split?: Split;
}

/** The first objection from the named event on. Otherwise the last flag, the last correction, or the last other objection. */
function chosen(incidents: readonly Incident[], at: number | undefined): Incident | undefined {
  const rank = ({ signal }: Incident): number => ['corrections', 'flags'].indexOf(signal);
  const objections = incidents.filter(({ signal }) => isObjection(signal) && signal !== 'undone_changes');
  if (at === undefined) return objections.toSorted((a, b) => rank(b) - rank(a) || b.event - a.event)[0];
  return objections
    .filter(({ event }) => event >= at)
    .toSorted((a, b) => a.event - b.event || rank(b) - rank(a))[0];
}

async function splitFor(
  tables: Tables,
  project: Project,
  parts: readonly Session[],
  wish: TaskWish,
): Promise<Split> {
  const taken = (await sessionSplits(tables, project.id, await suiteTasks(tables, project))).get(
    parts[0]?.id ?? '',
  );
  const split = wish.split ?? (wish.at === undefined ? taken : undefined) ?? 'train';
  if (wish.at !== undefined && split !== 'train')
    throw new ConflictError('A replay must be in the train split, since no verdict may rest on one.');
  if (taken && taken !== split)
    throw new ConflictError(
      `This session has a task in the ${taken} split, and its tasks must stay together.`,
    );
  const seen = await tables.audit.sessionsShown(project.id);
  if (split !== 'train' && parts.some(({ id }) => seen.has(id)))
    throw new ConflictError(`A proposer has seen this session, so its task can't be in the ${split} split.`);
  return split;
}

/** Drafts a task from a real session. A transcript that was imported in parts is read from its first. */
export async function taskFromSession(
  tables: Tables,
  project: Project,
  session: Session,
  wish: TaskWish,
): Promise<TaskDraft> {
  const { agent, policy, checks: suiteChecks = [] } = project.conditions;
  if (session.kind !== 'imported' && session.kind !== 'work')
    throw new ConflictError('Only real work can become a task.');
  if (wish.at !== undefined && session.origin?.format !== agent.kind)
    throw new ConflictError(
      `A replay takes an imported session of the project's own agent, which is ${agent.kind}. Make a whole task of this one.`,
    );
  const parts = await tables.imports.partsOf(project.id, session.id);
  const [first = session] = parts;
  const earlier: TraceEvent[][] = [];
  for (const part of parts)
    if (part.sequence < session.sequence) earlier.push(await tables.traces.all(part.id));
  const [before, own] = [earlier.flat(), await tables.traces.all(session.id)];
  const at = typeof wish.at === 'number' ? wish.at : undefined;
  if (at !== undefined && at >= own.length)
    throw new InvalidInputError(`The session has no event ${at}. It has ${own.length}, counted from 0.`);

  const flags = (await flagsOf(tables, project.id)).get(session.id) ?? [];
  const incidents = [...(await countedIncidents(tables, session)), ...flags.toReversed()];
  // With a check of the operator's own, the whole session is what it is held against.
  const incident =
    chosen(incidents, at) ??
    (wish.check && { signal: 'flags' as const, event: own.length, what: '', tokens: 0 });
  if (!incident)
    throw new InvalidInputError(
      `You objected to nothing in this session${at === undefined ? '' : ` from event ${at} on`}. ${advise('flag_session')}`,
    );
  const { origin, request, createdAt } = first;
  const root = request ? WORKTREE : (origin?.root ?? origin?.cwd ?? repositoryRoot(project.checkout));
  const draft = draftTask({
    session: { agent: origin?.format ?? agent.kind, root, events: [...before, ...own] },
    incident: { ...incident, event: before.length + incident.event },
    replay:
      wish.at === undefined
        ? undefined
        : { at: at === undefined ? undefined : before.length + at, turns: wish.turns },
    check: wish.check,
    rules: rulesIn((await liveHarness(tables, project)).harness),
    suiteChecks,
  });
  const isInSuite = suiteChecks.some(
    (one) => one.id === draft.check.id && checkDigest(one) === checkDigest(draft.check),
  );
  const taken = isInSuite ? [] : suiteChecks.map(({ id }) => id);
  const [{ check } = draft] = withFreeIds([{ ruleId: '', by: 'pattern', check: draft.check }], taken);
  const caveats = [
    (origin?.continues ?? request?.followsId) &&
      'It goes on from another session, whose prompts and edits are not in the task.',
    request?.live && 'It began from your checkout. What was uncommitted then may be missing from the task.',
    origin?.cwd &&
      origin.cwd !== root &&
      `It began in ${origin.cwd}, and a trial begins in the repository's root.`,
    check.kind === 'rubric' && !judgeOf(agent, policy.judge) && NO_JUDGE,
  ];
  const { commit, branch, uncommitted } = origin ?? { commit: request?.commit, uncommitted: [] };
  return {
    ...draft,
    check,
    spec: { ...draft.spec, criteria: draft.spec.criteria.with(0, check) },
    caveats: [...draft.caveats, ...caveats.flatMap((caveat) => caveat || [])],
    sessionId: first.id,
    split: await splitFor(tables, project, parts, wish),
    isInSuite,
    start: { commit, branch, uncommitted, root: origin?.root, at: createdAt.toISOString() },
  };
}
