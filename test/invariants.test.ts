import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import type { Actor } from '#core/projects/actor';
import { PawlError } from '#core/errors';
import { composeHarness } from '#core/harness/harness';
import { MOVES, stateSchema } from '#core/harness/lifecycle';
import { policySchema } from '#core/projects/policy';
import { proposalSchema } from '#core/harness/proposal';
import { AuditService } from '#governance/audit/audit-service';
import { ExperimentService } from '#governance/experiments/experiment-service';
import { GenerationService } from '#governance/generation-service';
import { LoopService } from '#governance/loop/loop-service';
import { ModificationService } from '#governance/modifications/modification-service';
import { ProjectService } from '#governance/project-service';
import type { Project } from '#store/rows';
import { playTrials } from './support/hand-worker.js';
import { procedure, projectFiles } from './support/projects.js';
import { startServer, type TestServer } from './support/server.js';

const SEQUENCES = Number(process.env.PAWL_TEST_SEQUENCES ?? 120);
const OPERATOR: Actor = { name: 'operator', role: 'operator' };
const AGENT = { kind: 'builtin', provider: 'anthropic', model: 'none' } as const;

/** `+` makes a change help, so that the test knows each verdict beforehand. The first two share a slot. */
const PROPOSALS = [
  procedure('One', 'Good +'),
  procedure('One', 'Better + +'),
  procedure('Two', 'Fine +'),
  procedure('Three', 'Idle'),
  { description: 'Layer D', payload: { kind: 'system_prompt', body: 'Firm +' } },
  { description: 'Layer E', payload: { kind: 'setting', key: 'maxTurns', value: 40 } },
].map((proposal) => proposalSchema.parse(proposal));
const worth = (payloads: readonly any[]) =>
  payloads.reduce((sum, { body }) => sum + (body?.split('+').length ?? 2) - 1, 0);

let server: TestServer;
let tasks: any[];

beforeAll(async () => {
  server = await startServer({ slots: 0 });
  const { name } = await server.project(projectFiles({ tasks: { holdout: 10 } }));
  const { conditions } = (await server.store.projects.named(name))!;
  tasks = (await server.store.suites.tasks(conditions.suiteDigest)).map(({ task }) => task);
});

/** The services on one new project, with a gate so lax that a verdict takes a pair or two. */
async function open() {
  const { store } = server;
  const name = crypto.randomUUID();
  const projects = new ProjectService(store);
  const register = (maxAttempts: number) => {
    const gate = { alpha: 0.5, windowAlpha: 0.5, minEffect: 0.9 };
    const policy = policySchema.parse({
      gate,
      maxAttempts,
      baselineMaxAgeHours: 0,
      loop: { vetoHours: 0 },
      budgets: { activationsPerWindow: 2 },
    });
    return projects.register(name, { agent: AGENT, tasks, policy }, OPERATOR);
  };
  const project = await register(1);
  const [modifications, generations] = [new ModificationService(store), new GenerationService(store)];
  const now = () => store.projects.get(project.id);
  const play = async (runId: string) => {
    const live = worth((await generations.get(await now(), (await now()).generation)).harness.payloads);
    await playTrials(store, runId, ({ claim }) => worth(claim.harness.payloads) > live);
  };
  const validate = async (id: string) =>
    play((await new ExperimentService(store).validate(project, id, { concurrency: 2 }, OPERATOR)).id);
  const propose = async (at: number) =>
    (await modifications.propose(project, PROPOSALS[at]!, OPERATOR)).modification.id;
  return { project, projects, modifications, generations, now, register, validate, propose };
}

const refused = (work: Promise<unknown>) =>
  work.then(
    () => false,
    (error) => {
      if (error instanceof PawlError) return true;
      throw error;
    },
  );

/** Replays the audit log alone, and holds it against the tables and the rules of the design. */
async function checkRecord(project: Project) {
  const { store } = server;
  expect((await new AuditService(store).verify(project)).fault).toBeNull();
  const states = new Map<string, string>();
  const layers = new Map<string, string>();
  const cleared = new Set<string>();
  const begunIn = new Map<string, number>();
  const admitted = new Map<string, number>();
  let [generation, era, isFrozen] = [1, 0, false];
  for await (const { action, actor, subjectId: id, detail, reason } of store.audit.readUpTo(
    project.id,
    (await store.audit.head(project.id)).number,
  ) as AsyncIterable<any>) {
    if (action === 'project_frozen' || action === 'project_unfrozen') isFrozen = action === 'project_frozen';
    if (action === 'project_changed' || action === 'generation_created') era++;
    if (action === 'generation_created') expect(detail.generation).toBe(++generation);
    if (action === 'experiment_started') begunIn.set(id, era);
    if (action === 'experiment_finished' && detail.verdict === 'improved') admitted.set(id, begunIn.get(id)!);
    if (action === 'modification_proposed') {
      states.set(id, 'proposed');
      layers.set(id, detail.layer);
    }
    if (action === 'modification_approved') cleared.add(id);
    if (action === 'audit_signed_off') for (const shown of detail.modificationIds) cleared.add(shown);
    if (detail.to) {
      expect(detail.from).toBe(states.get(id));
      states.set(id, detail.to);
    }
    if (action === 'modification_applied')
      expect(admitted.get(detail.experimentId), 'evidence of this moment').toBe(era);
    if (action === 'modification_overridden')
      expect([actor, reason]).toEqual([OPERATOR.name, expect.any(String)]);
    if (action === 'modification_applied' || action === 'modification_overridden') {
      expect(isFrozen, 'frozen').toBe(false);
      if (layers.get(id) === 'E') expect([actor, cleared.has(id)]).toEqual([OPERATOR.name, true]);
      if (layers.get(id) === 'D' && actor !== OPERATOR.name) expect(cleared.has(id), 'signed off').toBe(true);
    }
  }
  const rows = (await store.modifications.list(project.id, {}, { limit: 1000 })).items;
  expect(new Map(rows.map(({ id, state }) => [id, state]))).toEqual(states);
  const current = await store.projects.get(project.id);
  const live = (await store.generations.find(project.id, generation))!;
  const active = rows.filter(({ state }) => state === 'active');
  expect([current.generation, current.frozenReason !== null]).toEqual([generation, isFrozen]);
  expect(live.modificationIds.toSorted()).toEqual(active.map(({ id }) => id).toSorted());
  expect(live.harnessDigest).toBe(composeHarness(active.map(({ payload }) => payload as any)).digest);
}

const OPERATIONS = {
  propose: 2,
  compare: 4,
  approve: 2,
  apply: 5,
  override: 2,
  reject: 1,
  revert: 2,
  rollback: 2,
  freeze: 1,
  unfreeze: 2,
  policy: 1,
  loop: 2,
  signOff: 1,
};
const operation = fc.record({
  kind: fc.oneof(
    ...Object.entries(OPERATIONS).map(([kind, weight]) => ({
      arbitrary: fc.constant(kind as keyof typeof OPERATIONS),
      weight,
    })),
  ),
  pick: fc.nat(59),
});

describe('random sequences of operations', () => {
  it(
    'do what a plain model says, and break no invariant',
    { timeout: 120_000 + SEQUENCES * 3000 },
    async () => {
      const succeeded = new Set<string>();
      const property = fc.asyncProperty(
        fc.array(operation, { minLength: 4, maxLength: 12, size: 'max' }),
        async (operations) => {
          const world = await open();
          const { project, projects, modifications, generations } = world;
          const { store } = server;
          // The model: what an operator could keep track of on paper.
          const [ids, fresh, approved] = [[] as string[], new Set<string>(), new Set<string>()];
          let [isFrozen, attempts] = [false, 1];
          for (const { kind, pick } of operations) {
            const id = ids[pick % ids.length] ?? crypto.randomUUID();
            const before = await world.now();
            const [row] = await store.modifications.getMany([id]);
            const mayRun = row !== undefined && !isFrozen && (row.layer !== 'E' || approved.has(id));
            const target = 1 + (pick % before.generation);
            const run: Record<typeof kind, () => Promise<unknown>> = {
              propose: async () => ids.push(await world.propose(pick % PROPOSALS.length)),
              compare: async () =>
                world.validate(ids.at(ids.push(await world.propose(pick % PROPOSALS.length)) - 1)!),
              approve: async () =>
                approved.add((await modifications.approve(project, id, undefined, OPERATOR)).id),
              apply: () => generations.apply(project, id, { override: false }, OPERATOR),
              override: () => generations.apply(project, id, { override: true, reason: 'Because' }, OPERATOR),
              reject: () => modifications.reject(project, id, undefined, OPERATOR),
              revert: () => generations.revert(project, id, undefined, OPERATOR),
              rollback: () => generations.rollback(project, target, 'Because', OPERATOR),
              freeze: () => projects.freeze(project, 'Because', OPERATOR),
              unfreeze: () => projects.unfreeze(project, undefined, OPERATOR),
              policy: () => world.register(++attempts),
              signOff: () => new AuditService(store).signOff(project, undefined, undefined, OPERATOR),
              loop: async () => {
                const { id: runId } = await new LoopService(store).start(
                  project,
                  { apply: true, concurrency: 2 },
                  OPERATOR,
                );
                await playTrials(
                  store,
                  runId,
                  ({ claim }) => claim.harness.payloads.length > 0 && claim.harness.digest > '8',
                );
              },
            };
            const allowed: Partial<Record<typeof kind, boolean>> = {
              apply: mayRun && fresh.has(id),
              reject: row?.state === 'proposed' || row?.state === 'validated',
              revert: row?.state === 'active',
              rollback: target !== before.generation,
              loop: !isFrozen,
              ...(!mayRun && { override: false }),
            };
            const wasRefused = await refused(run[kind]());
            const after = await world.now();
            if (kind in allowed) expect(!wasRefused, kind).toBe(allowed[kind]);
            if (wasRefused) expect(after, 'a refusal changes nothing').toEqual(before);
            else succeeded.add(kind);
            if (kind === 'rollback' && !wasRefused) {
              expect((await generations.get(after, after.generation)).harness).toEqual(
                (await generations.get(after, target)).harness,
              );
            }

            isFrozen = after.frozenReason !== null;
            if (after.generation !== before.generation || kind === 'policy') fresh.clear();
            if (kind === 'reject') fresh.delete(id);
            for (const open of kind === 'compare' || kind === 'loop'
              ? await store.modifications.open(project.id)
              : []) {
              const evidence = open.experimentId && (await store.experiments.get(open.experimentId));
              const isOfNow =
                evidence &&
                evidence.generation === after.generation &&
                evidence.conditions.policy.maxAttempts === attempts;
              if (isOfNow && evidence.reading.verdict === 'improved') fresh.add(open.id);
            }
            for (const gone of kind === 'compare' || kind === 'loop'
              ? await store.modifications.getMany([...fresh])
              : []) {
              if (gone.state === 'rejected') fresh.delete(gone.id);
            }
          }
          await checkRecord(project);
        },
      );
      await fc.assert(property, { seed: 20_261, numRuns: SEQUENCES, endOnFailure: true });
      expect([...succeeded].toSorted()).toEqual(Object.keys(OPERATIONS).toSorted());
    },
  );
});

describe('races', () => {
  async function withTwoValidated() {
    const world = await open();
    const ids = [await world.propose(0), await world.propose(2)];
    for (const id of ids) await world.validate(id);
    const apply = (id: string) =>
      refused(world.generations.apply(world.project, id, { override: false }, OPERATOR));
    return { ...world, ids, apply };
  }

  it(
    'of apply against apply let one through, on evidence that the other then lacks',
    { repeats: 4 },
    async () => {
      const { project, ids, apply } = await withTwoValidated();
      const refusals = await Promise.all([...ids, ...ids, ...ids].map(apply));
      expect(refusals.filter((wasRefused) => !wasRefused)).toHaveLength(1);
      await checkRecord(project);
    },
  );

  it('of apply against freeze activate nothing after the freeze has returned', { repeats: 4 }, async () => {
    const { project, projects, ids, apply, now } = await withTwoValidated();
    const [frozen] = await Promise.all([projects.freeze(project, 'Now', OPERATOR), ...ids.map(apply)]);
    expect((await now()).generation).toBe(frozen.generation);
    await checkRecord(project);
  });

  it('of apply against rollback leave one order of generations', { repeats: 4 }, async () => {
    const { project, generations, ids, apply, validate } = await withTwoValidated();
    await apply(ids[0]!);
    await validate(ids[1]!);
    await Promise.all([apply(ids[1]!), generations.rollback(project, 1, 'Now', OPERATOR)]);
    expect(
      (await server.store.modifications.list(project.id, { state: 'active' }, { limit: 10 })).items,
    ).toEqual([]);
    await checkRecord(project);
  });
});

describe('the database itself', () => {
  it.each([
    'UPDATE "AuditEntry" SET reason = \'x\'',
    'DELETE FROM "AuditEntry"',
    'TRUNCATE "AuditEntry"',
    'UPDATE "Generation" SET actor = \'x\'',
    'UPDATE "Blob" SET content = \'x\'',
    'DELETE FROM "LedgerEntry"',
    'DELETE FROM "Pair"',
    'UPDATE "Trial" SET passed = NOT passed',
    'UPDATE "Experiment" SET reading = \'{}\'',
    'UPDATE "Modification" SET payload = \'{}\'',
    'UPDATE "Project" SET generation = 0',
  ])('refuses %s', async (statement) => {
    const world = await open();
    await world.validate(await world.propose(0));
    await expect(server.sql(statement)).rejects.toThrow(/append-only/);
  });

  it('allows exactly the moves of the lifecycle', async () => {
    const world = await open();
    const id = await world.propose(0);
    for (const from of stateSchema.options) {
      for (const to of stateSchema.options.filter((state) => state !== from)) {
        const moved = await server
          .sql(
            `BEGIN; SET LOCAL session_replication_role = replica; UPDATE "Modification" SET state = '${from}' WHERE id = '${id}';
             SET LOCAL session_replication_role = origin; UPDATE "Modification" SET state = '${to}' WHERE id = '${id}'; ROLLBACK`,
          )
          .then(
            () => true,
            () => false,
          );
        const isLegal = Object.values(MOVES).some(
          (move) => move.to === to && (move.from as readonly string[]).includes(from),
        );
        expect(moved, `${from} to ${to}`).toBe(isLegal);
      }
    }
  });
});
