import { formatCount } from '#core/format';
import { type Incident, isObjection } from '#core/friction/signals';
import { mistakesIn } from '#core/mistakes/mistakes';
import { harnessDiff } from '#core/payloads/diff';
import { additionsOf, slotOf } from '#core/payloads/payload';
import { LOOP } from '#core/projects/actor';
import type { Attempt, Target } from '#core/proposer/brief';
import { readRecord } from '#core/replay/record';
import { rulesQuoted } from '#core/rules/matching';
import { checkCriteria } from '#core/tasks/task';
import type { Modification, Project } from '#store/rows';
import type { Tables } from '#store/store';
import type { TaskVersion } from '#store/tables/suites';
import type { Checkpoint } from '../live-harness.js';
import { realIncidents } from '../mistakes/incidents.js';
import { withheldSessions } from '../mistakes/splits.js';
import { harnessWith } from '../modifications/candidate.js';
import { checkedRules, type CheckedRule } from '../rules/checked-rules.js';
import { replayResults, replaysAmong, sessionTasks } from './replays.js';

const MAX_SESSIONS = 50;
const MAX_ATTEMPTS = 15;
const LEAD_EVENTS = 30;

/** A mistake that has a check, before the work of describing it. */
type Lead = Pick<Target, 'check' | 'rule' | 'source' | 'complaints'> & {
  tasks: TaskVersion[];
  example?: { sessionId: string; event: number };
};

/** The loop's own edit for this check, which no experiment has tried. */
export function isEntrant({ state, proposedBy, experimentId, source }: Modification): boolean {
  return (
    state === 'proposed' && proposedBy === LOOP.name && experimentId === null && source?.check !== undefined
  );
}

function sourceOf(signal: Incident['signal'], ids: readonly string[], what: string): Target['source'] {
  const sessionIds = [...new Set(ids)].slice(0, MAX_SESSIONS);
  return {
    signal,
    sessionIds,
    summary: `In ${formatCount(sessionIds.length, 'session')}: ${what}`.slice(0, 2000),
  };
}

/** What the user made a task of, then what they keep objecting to, then the rules that a test found to be ignored. */
async function leadsIn(tables: Tables, project: Project, rules: readonly CheckedRule[]): Promise<Lead[]> {
  const withheld = await withheldSessions(tables, project);
  const sessions = (await realIncidents(tables, project.id)).filter(({ id }) => !withheld.has(id));
  const made = [...(await sessionTasks(tables, project)).values()].flatMap((tasks): Lead[] => {
    const [check] = tasks[0] ? checkCriteria(tasks[0].task) : [];
    const ids = tasks.flatMap(({ task }) => task.spec.session ?? []);
    const said = sessions
      .filter(({ id }) => ids.includes(id))
      .flatMap(({ incidents }) => incidents.filter(({ signal }) => isObjection(signal)));
    const complaints = said.map(({ what }) => what);
    const source = sourceOf(said[0]?.signal ?? 'flags', ids, complaints[0] ?? `${check?.id} was broken`);
    return check ? [{ check, rule: rulesQuoted(check.rule ?? '', rules)[0], source, complaints, tasks }] : [];
  });
  const recurring = mistakesIn(sessions, rules).flatMap(
    ({ rule: broken, signals, what, examples, sessions: count }): Lead[] => {
      const rule = rules.find(({ id }) => id === broken?.id);
      if (!rule?.checks[0] || !signals[0] || (count < 2 && !signals.includes('flags'))) return [];
      const source = sourceOf(
        signals[0],
        examples.map(({ sessionId }) => sessionId),
        what,
      );
      return [
        {
          check: rule.checks[0],
          rule,
          source,
          complaints: examples.map((one) => one.what),
          tasks: [],
          example: examples[0],
        },
      ];
    },
  );
  const readings = (await tables.experiments.latestRuleTest(project.id))?.reading.rules ?? [];
  const ignored = rules.flatMap((rule): Lead[] => {
    if (!rule.checks[0] || !readings.some(({ id, finding }) => id === rule.id && finding === 'ignored'))
      return [];
    const source = {
      signal: 'harness_adherence_misses' as const,
      summary: 'A test of the rules found it ignored.',
      sessionIds: [],
    };
    return [{ check: rule.checks[0], rule, source, complaints: [], tasks: [] }];
  });
  const all = [
    ...made.toSorted((a, b) => b.source.sessionIds.length - a.source.sessionIds.length),
    ...recurring,
    ...ignored,
  ];
  return all.filter(({ check }, at) => all.findIndex((one) => one.check.id === check.id) === at);
}

async function attemptOf(
  tables: Tables,
  project: Project,
  live: Checkpoint,
  edit: Modification,
  replays: TaskVersion[],
): Promise<Attempt> {
  const harness = harnessWith(live.modifications, edit);
  const { lost, ...tally } = await replayResults(tables, project, harness, replays);
  const failures = [];
  for (const { id, criteria } of lost.slice(0, 2)) {
    const events = await tables.traces.last(id, LEAD_EVENTS);
    const takeover = events.findIndex((event) => event.type === 'model_reply' && !event.replayed);
    failures.push({ why: criteria[0]?.output ?? '', events: events.slice(Math.max(0, takeover)) });
  }
  const { id, description, experimentId } = edit;
  const verdict = experimentId ? (await tables.experiments.get(experimentId)).reading.verdict : null;
  const diff =
    harnessDiff(live.harness, harness)
      .match(/^[-+](?![-+]{2} ).*/gm)
      ?.join('\n') ?? '';
  return { id, description, diff, replays: tally, failures, verdict };
}

async function eventsOf(tables: Tables, { tasks: [first], example }: Lead): Promise<Target['events']> {
  if (first) return (await readRecord(tables.blobs, first.task))?.events.slice(-LEAD_EVENTS) ?? [];
  if (!example) return [];
  const { items } = await tables.traces.list(example.sessionId, {
    cursor: example.event - LEAD_EVENTS,
    limit: LEAD_EVENTS,
  });
  return items.map(({ event }) => event);
}

/**
 * The mistake to mend next: the one whose edits are being raced, or else the least tried. Instructions with another change
 * still open are passed over, since each edit holds their whole text, and a second would undo the first.
 */
export async function targetOf(
  tables: Tables,
  project: Project,
  live: Checkpoint,
  archive: readonly Modification[],
): Promise<Target | undefined> {
  const open = archive.filter(({ state }) => state === 'proposed' || state === 'validated');
  const racing = open.find((one) => isEntrant(one) && one.layer !== 'E')?.source?.check;
  const busy = new Set(open.flatMap((one) => (isEntrant(one) ? [] : additionsOf(one.payload).map(slotOf))));
  const editsFor = ({ check }: Lead): Modification[] =>
    archive.filter(({ source }) => source?.check === check.id);
  // Only the suite's own checks: a task's may be missing from the train split, where the edits are compared.
  const leads = await leadsIn(tables, project, checkedRules(live.harness, project.conditions, []));
  for (const lead of leads.toSorted((a, b) => editsFor(a).length - editsFor(b).length)) {
    const { check, rule, source, complaints } = lead;
    const isUnderWay = check.id === racing;
    if ((racing !== undefined && !isUnderWay) || busy.has(rule?.slot ?? 'system_prompt')) continue;
    const replays = replaysAmong(lead.tasks);
    const { trials, passed } = await replayResults(tables, project, live.harness, replays);
    const isMended = trials > 0 ? passed === trials : editsFor(lead).some(({ state }) => state === 'active');
    if (isMended) continue;
    const attempts = [];
    for (const edit of editsFor(lead).slice(0, MAX_ATTEMPTS))
      attempts.push(await attemptOf(tables, project, live, edit, replays));
    const isInSuite = project.conditions.checks?.some(({ id }) => id === check.id) ?? false;
    const baseline = trials > 0 ? { trials, passed } : undefined;
    return {
      check,
      isInSuite,
      rule,
      source,
      complaints,
      events: await eventsOf(tables, lead),
      baseline,
      attempts,
      isUnderWay,
    };
  }
  return undefined;
}
