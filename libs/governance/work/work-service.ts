import { GATE } from '#core/actor';
import { type Charge, chargeOf } from '#core/budgets';
import type { Conditions } from '#core/conditions';
import type { Harness } from '#core/harness';
import type { SessionRequest } from '#core/session';
import type { Task } from '#core/task';
import { storable } from '#core/text';
import type { TraceEvent, TraceTotals } from '#core/trace';
import type { TrialMode } from '#core/trial';
import type { Project, Trial } from '#store/rows';
import type { Store, Tables } from '#store/store';
import type { Lease } from '#store/tables/sessions';
import type { TimedEvent } from '#store/tables/traces';
import { Change } from '../change.js';
import type { Job } from './job.js';
import { type Ending, settle } from './settle.js';

/** A worker's hold on one session. `sessionId` is its token: once the lease is lost, its writes are refused. */
export interface Claim {
  sessionId: string;
  /** The experiment that pays for it. */
  experimentId: string | null;
  project: Project;
  conditions: Conditions;
  harness: Harness;
}

export interface TrialClaim extends Claim {
  task: Task;
  mode: TrialMode;
}

export interface WorkClaim extends Claim {
  /** Null for the proposer. */
  request: SessionRequest | null;
}

/** The events not yet stored, and the totals of all. */
export interface Progress {
  events: readonly TimedEvent[];
  totals: TraceTotals;
}

/** What a worker asks of the store. Every step is conditional, so a duplicate or late one changes nothing. */
export class WorkService {
  constructor(private readonly store: Store) {}

  claimTrial(id: string, lease: Lease): Promise<TrialClaim | null> {
    return this.store.transaction(async (tables) => {
      const trial = await tables.trials.claim(id);
      if (!trial) return null;
      return {
        sessionId: await tables.sessions.startAttempt(trial, lease),
        experimentId: trial.experimentId,
        project: await tables.projects.get(trial.projectId),
        conditions: await conditionsOf(tables, trial),
        harness: await tables.generations.harness(trial.harnessDigest),
        task: await tables.suites.task(trial.taskDigest),
        mode: trial.mode,
      };
    });
  }

  claimWork(id: string, lease: Lease): Promise<WorkClaim | null> {
    return this.store.transaction(async (tables) => {
      const session = await tables.sessions.claimWork(id, lease);
      if (!session?.harnessDigest) return null;
      const { request, projectId } = session;
      const project = await tables.projects.get(projectId);
      await tables.notify({ projectId, subject: 'session', id });
      return {
        sessionId: id,
        experimentId: null,
        project,
        conditions: (request ?? project).conditions,
        harness: await tables.generations.harness(session.harnessDigest),
        request,
      };
    });
  }

  /** What a follow-up goes on from: the earlier sessions' events, oldest first, and the last one's patch. */
  async earlierWork({ followsId }: SessionRequest): Promise<{ history: TraceEvent[]; patch?: string }> {
    if (!followsId) return { history: [] };
    const { store } = this;
    const { result } = await store.sessions.get(followsId);
    const traces: TraceEvent[][] = [];
    for (
      let id: string | null = followsId;
      id;
      id = (await store.sessions.get(id)).request?.followsId ?? null
    ) {
      traces.unshift(await store.traces.all(id));
    }
    return {
      history: traces.flat(),
      patch: result && 'patch' in result ? await store.blobs.readText(result.patch) : undefined,
    };
  }

  saveProgress({ sessionId, project }: Claim, { events, totals }: Progress): Promise<void> {
    return this.store.transaction(async (tables) => {
      if (!(await tables.sessions.saveTotals(sessionId, totals))) return;
      await tables.traces.append(sessionId, events.map(withStorableEvent));
      await tables.notify({ projectId: project.id, subject: 'session', id: sessionId });
    });
  }

  finish(
    { sessionId, project }: Claim,
    { events, totals }: Progress,
    charge: Charge,
    ending: Ending,
  ): Promise<Job[]> {
    return Change.run(this.store, project.id, GATE, async (change) => {
      const session = await change.tables.sessions.lockHeld(sessionId, false);
      if (!session) return [];
      await change.tables.traces.append(sessionId, events.map(withStorableEvent));
      return settle(change, session, { totals, charge, ending });
    });
  }

  /** Ends the sessions whose worker stopped answering, and charges them. Their trials are retried. */
  async reclaimExpired(): Promise<void> {
    for (const { id, projectId } of await this.store.sessions.expired()) {
      await Change.run(this.store, projectId, GATE, async (change) => {
        const session = await change.tables.sessions.lockHeld(id, true);
        if (!session) return;
        const { totals, worker } = session;
        // What it spent last is unknown, so all that it was allowed to spend is charged.
        const hold = (await change.tables.ledger.holds(projectId)).find(({ sessionId }) => sessionId === id);
        const ending = { kind: 'infrastructure', error: `The worker ${worker} was lost.` } as const;
        await settle(change, session, { totals, charge: hold?.held ?? chargeOf(totals.usage), ending });
      });
    }
  }
}

async function conditionsOf(tables: Tables, { id, batchId, experimentId }: Trial): Promise<Conditions> {
  if (batchId) return (await tables.batches.get(batchId)).conditions;
  if (experimentId) return (await tables.experiments.get(experimentId)).conditions;
  throw new Error(`Trial ${id} belongs to no experiment and no batch`);
}

function withStorableEvent(timed: TimedEvent): TimedEvent {
  return { ...timed, event: storable(timed.event) };
}
