import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { IS_LONG } from '../support/long.js';
import { findProgram, requires } from '../support/requires.js';
import { BREACHES } from './books.js';
import { processesMarked, type Service, startTopology, type Topology } from './topology.js';
import { KINDS, startWorkload } from './workload.js';

// The long run has at least 1,000 trials and 50 faults on each queue. PAWL_FAULTS_SEED picks other faults.
const SEED = Number(process.env.PAWL_FAULTS_SEED ?? 1);
const SIZE = IS_LONG
  ? { faults: 50, trials: 1000, maxGap: 20, batchRepeat: 25, timeout: 3 * 3_600_000 }
  : { faults: 0, trials: 0, maxGap: 4, batchRepeat: 2, timeout: 600_000 };

type Workload = Awaited<ReturnType<typeof startWorkload>>;

async function waitFor(isDone: () => unknown) {
  while (!(await isDone())) await sleep(250);
}

/** Each strikes, and leaves its healing to go on while the next one does. */
function faultsOn(
  { postgres, redis, api, workers, sql }: Topology,
  { providerFaults }: Workload,
  feed: () => Promise<void>,
) {
  const down = new Map<Service, Promise<unknown>>();
  const heal = (service: Service, healing: Promise<unknown>) =>
    void down.set(
      service,
      healing.then(() => down.delete(service)),
    );
  const sessionsOf = async ({ pid }: Service) =>
    (await sql(`SELECT id FROM "Session" WHERE "leaseUntil" IS NOT NULL AND worker LIKE $1`, [`%/${pid}`]))
      .length;

  /** Paused, so that it is sure to be in the midst of a trial. */
  async function catchWorker(preferred: number) {
    for (let at = preferred; ; at++, await sleep(100)) {
      const worker = workers[at % workers.length]!;
      await feed();
      if (down.has(worker) || (await sessionsOf(worker)) === 0) continue;
      worker.signal('SIGSTOP');
      if ((await sessionsOf(worker)) > 0) return worker;
      worker.signal('SIGCONT');
    }
  }
  const killAndStart = (service: Service) =>
    heal(
      service,
      service.end('SIGKILL').then(() => service.start()),
    );

  const faults: Record<string, (draw: number) => unknown> = {
    'provider errors': (draw) =>
      providerFaults.push(
        { kind: 'status', status: 429, retryAfterSeconds: 1 },
        { kind: 'broken_stream', by: draw % 2 ? 'socket' : 'error_event' },
        { kind: 'status', status: 529 },
        { kind: 'status', status: 500 },
      ),
    'worker killed': async (draw) => killAndStart(await catchWorker(draw)),
    async 'worker paused'(draw) {
      await waitFor(() => workers.every((worker) => !down.has(worker)));
      const worker = await catchWorker(draw);
      // It wakes once its trials have been taken from it.
      heal(
        worker,
        waitFor(async () => (await sessionsOf(worker)) === 0).then(() => worker.signal('SIGCONT')),
      );
    },
    async 'API killed'() {
      await down.get(api);
      killAndStart(api);
    },
    async 'Postgres restarted'(draw) {
      await postgres.stop(draw % 2 ? 'SIGQUIT' : 'SIGINT');
      await postgres.start();
    },
    ...(redis && { 'Redis flushed': redis.flush }),
  };
  return { faults, healed: () => Promise.all(down.values()) };
}

/** Every kind once, and then again, each time in another order. */
function scheduleOf(names: string[]) {
  const round = fc.tuple(
    fc.shuffledSubarray(names, { minLength: names.length }),
    fc.array(fc.nat(1000), { minLength: names.length, maxLength: names.length }),
  );
  const numRuns = Math.max(1, Math.ceil(SIZE.faults / names.length));
  return fc
    .sample(fc.noBias(round), { seed: SEED, numRuns })
    .flatMap(([order, draws]) => order.map((name, at) => ({ name, draw: draws[at]! })));
}

const undisturbed: Record<string, object> = {};

it.for(IS_LONG ? (['postgres', 'redis'] as const) : (['postgres'] as const))(
  `loses nothing under faults, with the queue in %s (seed ${SEED})`,
  { timeout: SIZE.timeout },
  async (backend, context) => {
    requires(context, backend === 'postgres' || findProgram('redis-server'), 'redis-server');
    const topology = await startTopology(backend);
    const { sql, call, api, workers } = topology;
    const workload = await startWorkload(topology);
    const count = async (rows: string) => (await sql(`SELECT count(*)::int FROM ${rows}`))[0].count as number;
    const finished = () => count(`"Trial" WHERE status = 'finished'`);
    const isIdle = async (table: string) => (await count(`"${table}" WHERE status = 'running'`)) === 0;
    const isAtRest = async () => (await isIdle('Experiment')) && (await isIdle('Batch')) && isIdle('Session');

    for (const kind of KINDS.filter((one) => !undisturbed[one])) {
      const round = await workload.startRound(kind, 0);
      await waitFor(isAtRest);
      undisturbed[kind] = await round.outcomes();
      expect(undisturbed[kind]).toMatchObject([{ verdict: 'improved' }, { verdict: 'no_gain' }]);
    }
    const before = await finished();

    const rounds: Awaited<ReturnType<Workload['startRound']>>[] = [];
    const startRound = async () =>
      void rounds.push(await workload.startRound(KINDS[rounds.length % KINDS.length]!, SIZE.batchRepeat));
    let sawAgent = false;
    const lookout = setInterval(() => (sawAgent ||= processesMarked(workload.mark).length > 0), 100).unref();
    async function feed() {
      const runs = await count(`"Experiment" WHERE status = 'running'`);
      if (runs === 0 || (IS_LONG && runs < 4 && (await count(`"Batch" WHERE status = 'running'`)) < 2))
        await startRound();
    }
    const runUntil = (trials: number) => waitFor(async () => (await finished()) >= trials || (await feed()));

    await startRound();
    await startRound();
    const { faults, healed } = faultsOn(topology, workload, feed);
    const schedule = scheduleOf(Object.keys(faults));
    for (const { name, draw } of schedule) {
      await runUntil((await finished()) + 1 + (draw % SIZE.maxGap));
      await faults[name]!(draw);
    }
    await runUntil(before + SIZE.trials);
    await healed();
    await waitFor(isAtRest);
    if (workload.providerFaults.length > 0) rounds.push(await workload.startRound('builtin', 0));
    await waitFor(isAtRest);

    for (const [breach, text] of Object.entries(BREACHES)) expect.soft(await sql(text), breach).toEqual([]);
    for (const { kind, base, outcomes } of rounds) {
      expect.soft(await outcomes(), base).toEqual(undisturbed[kind]);
      expect.soft(await call('GET', `${base}/audit/verification`)).toMatchObject({ fault: null });
    }
    const worktrees = () =>
      workers
        .map(({ home }) => path.join(home, 'worktrees'))
        .flatMap((at) => (existsSync(at) ? readdirSync(at) : []));
    await expect.poll(worktrees, { timeout: 60_000 }).toEqual([]);
    await expect.poll(() => processesMarked(workload.mark), { timeout: 30_000 }).toEqual([]);
    expect([api, ...workers].flatMap(({ crashes }) => crashes)).toEqual([]);

    const figures = {
      trials: (await finished()) - before,
      faults: schedule.length,
      experiments: rounds.length * 2,
      sessionsReclaimed: await count(`"Session" WHERE error LIKE 'The worker % was lost.'`),
      modelErrors: await count(`"TraceEvent" WHERE event ->> 'type' = 'model_error' AND event ? 'status'`),
      paidSessions: await count(`"LedgerEntry" WHERE usd > 0`),
    };
    console.log(`Queue in ${backend}: ${JSON.stringify(figures)}`);
    // Or the faults missed, and the checks above show nothing.
    expect(Math.min(...Object.values(figures))).toBeGreaterThan(0);
    clearInterval(lookout);
    expect(sawAgent).toBe(true);
    for (const service of [api, ...workers]) expect((await service.end('SIGTERM'))?.exitCode).toBe(0);
  },
);
