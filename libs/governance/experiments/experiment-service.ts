import type { Actor } from '#core/projects/actor';
import type { Comparison } from '#core/projects/comparison';
import { changedSince } from '#core/projects/conditions';
import { ConflictError } from '#core/errors';
import { inMetricOrder } from '#core/format';
import { testFor } from '#core/gate/test-for';
import type { ArmName } from '#core/gate/pair';
import { type ArmFigures, figuresOf } from '#core/trials/arm-figures';
import { type MetricValues, paretoFrontier } from '#core/gate/pareto';
import type { Reading } from '#core/gate/reading';
import { harnessDiff } from '#core/payloads/diff';
import type { RunStatus } from '#core/money/spend';
import { type Page, type PageRequest, toPage } from '#store/page';
import type { Experiment, Project } from '#store/rows';
import type { Store } from '#store/store';
import type { ExperimentWithModification } from '#store/tables/experiments/experiments';
import type { PairOfTrials } from '#store/tables/experiments/pairs';
import { ProjectTransaction } from '../transaction.js';
import { liveHarness } from '../live-harness.js';
import { lookUp } from '../lookup.js';
import { findModification } from '../modifications/move.js';
import { stopExperiment } from './ending.js';
import { gatePairOf } from './pairing.js';
import type { Effort } from './precedent.js';
import { compareArms } from './compare.js';
import { validate } from './validate.js';

export const DEFAULT_CONCURRENCY = 4;
const MAX_POINTS = 80;

export interface FrontierPoint {
  /** Null for the live harness. */
  experiment: ExperimentWithModification | null;
  /** Candidate minus baseline. */
  deltas: MetricValues;
  onFrontier: boolean;
}

export type EvidencePoint = Pick<Reading, 'pairs' | 'evidence'> & {
  delta: number | null;
  interval: [number, number] | null;
};

export class ExperimentService {
  constructor(private readonly store: Store) {}

  async validate(
    project: Project,
    modificationId: string,
    effort: Partial<Effort>,
    actor: Actor,
  ): Promise<ExperimentWithModification> {
    const { id } = await ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      const modification = await findModification(tx.tables, project.id, modificationId);
      const latest = modification.experimentId
        ? await tx.tables.experiments.get(modification.experimentId)
        : null;
      const concurrency = effort.concurrency ?? latest?.concurrency ?? DEFAULT_CONCURRENCY;
      return validate(tx, modification, { ...effort, concurrency });
    });
    return this.get(project, id);
  }

  async compare(
    project: Project,
    comparison: Comparison,
    effort: Effort,
    actor: Actor,
  ): Promise<ExperimentWithModification> {
    const { id } = await ProjectTransaction.run(this.store, project.id, actor, (tx) =>
      compareArms(tx, comparison, effort),
    );
    return this.get(project, id);
  }

  /** From the baseline's harness to the candidate's. */
  async diff({ baselineDigest, candidateDigest }: Experiment): Promise<string> {
    const { generations } = this.store;
    return harnessDiff(await generations.harness(baselineDigest), await generations.harness(candidateDigest));
  }

  /** Each arm's own figures, over the pairs that were counted. */
  async figures({ id, reading }: Experiment): Promise<Record<ArmName, ArmFigures>> {
    const trials = await this.store.pairs.measured(id, reading.pairs);
    return {
      baseline: figuresOf(trials.filter(({ isCandidate }) => !isCandidate)),
      candidate: figuresOf(trials.filter(({ isCandidate }) => isCandidate)),
    };
  }

  async cancel(
    project: Project,
    given: string,
    reason: string | undefined,
    actor: Actor,
  ): Promise<ExperimentWithModification> {
    const { id } = await this.get(project, given);
    await ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      const experiment = await tx.tables.experiments.get(id);
      if (experiment.status !== 'running') {
        throw new ConflictError(`The experiment has ended already: it is ${experiment.status}.`);
      }
      await stopExperiment(tx, experiment, 'cancelled', reason ?? `${actor.name} gave no reason.`);
    });
    return this.get(project, id);
  }

  get(project: Project, id: string): Promise<ExperimentWithModification> {
    return lookUp('experiment', id, (prefix) => this.store.experiments.startingWith(project.id, prefix));
  }

  isSettling({ id, status }: Experiment): Promise<boolean> {
    return status === 'running' ? Promise.resolve(true) : this.store.experiments.isSettling(id);
  }

  list(
    project: Project,
    filter: { status?: RunStatus; modificationId?: string },
    page: PageRequest,
  ): Promise<Page<ExperimentWithModification>> {
    return this.store.experiments.list(project.id, filter, page);
  }

  /** In scheduled order. */
  async pairs(experiment: Experiment, page: PageRequest): Promise<Page<PairOfTrials>> {
    const rows = await this.store.pairs.from(experiment.id, (page.cursor ?? -1) + 1, page.limit + 1);
    return toPage(rows, page, (row) => row.index);
  }

  /** How the evidence grew, at evenly spaced pairs. */
  async evidenceOverTime({ id, design, reading }: Experiment): Promise<EvidencePoint[]> {
    const gate = testFor(design);
    const step = Math.ceil(reading.pairs / MAX_POINTS);
    const points: EvidencePoint[] = [];
    for (const row of await this.store.pairs.from(id, 0, reading.pairs)) {
      const pair = gatePairOf(row, design);
      // A reading that does not say what it rests on took every pair at face value, and its history must match it.
      gate.add(reading.restsOn ? pair : { baseline: pair.baseline, candidate: pair.candidate });
      if ((reading.pairs - gate.pairs) % step !== 0) continue;
      const { pairs, evidence, metrics } = gate.read();
      const { delta = null, interval = null } = metrics[design.primary] ?? {};
      points.push({ pairs, evidence, delta, interval });
    }
    return points;
  }

  /**
   * The live harness, and the open candidates that showed a gain against it. They are compared by their
   * paired deltas, since each experiment's own means depend on which tasks it drew.
   */
  async frontier(project: Project): Promise<FrontierPoint[]> {
    const { harness } = await liveHarness(this.store, project);
    const candidates = (await this.store.experiments.finishedAgainst(project.id, harness.digest))
      .filter(({ reading }) => reading.verdict === 'improved' || reading.verdict === 'tradeoff')
      .filter(({ modification }) => modification?.state === 'proposed' || modification?.state === 'validated')
      .filter(
        (experiment) =>
          !changedSince(experiment, project).some((what) => what === 'suite' || what === 'agent'),
      )
      .map((experiment) => ({ experiment, deltas: judgedDeltas(experiment.reading) }));
    const zeros = Object.fromEntries(
      candidates.flatMap(({ deltas }) => Object.keys(deltas)).map((metric) => [metric, 0]),
    );
    const points = [{ experiment: null, deltas: zeros }, ...candidates];
    const frontier = new Set(paretoFrontier(points, ({ deltas }) => deltas));
    return points.map((point) => ({ ...point, onFrontier: frontier.has(point) }));
  }
}

function judgedDeltas({ metrics }: Reading): MetricValues {
  const judged = inMetricOrder(metrics).filter(([, { role }]) => role !== 'info');
  return Object.fromEntries(judged.map(([metric, { delta }]) => [metric, delta]));
}
