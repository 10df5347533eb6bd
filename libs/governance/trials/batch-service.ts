import type { Actor } from '#core/projects/actor';
import { advise } from '#core/remedies';
import { ConflictError, InvalidInputError, TooLargeError } from '#core/errors';
import type { Harness } from '#core/harness/harness';
import { hasSolution } from '#core/tasks/grader-proof';
import type { RunStatus } from '#core/money/spend';
import type { Split, Task } from '#core/tasks/task';
import { type CheckFinding, checkFinding, type Tally } from '#core/tasks/task-check';
import type { TrialMode } from '#core/trials/trial';
import type { Page, PageRequest } from '#store/page';
import type { Batch, Project } from '#store/rows';
import type { Store } from '#store/store';
import type { TaskTally } from '#store/tables/experiments/trials';
import type { TaskVersion } from '#store/tables/suites';
import { refuseIfOverdrawn } from '../budgets.js';
import { ProjectTransaction } from '../transaction.js';
import { historyOf, meanCostOf } from '../experiments/tasks.js';
import { liveHarness } from '../live-harness.js';
import { candidateHarness } from '../modifications/candidate.js';
import { refuseIfUnapproved } from '../modifications/evidence.js';
import { createBatch } from './create-batch.js';
import { startGraderCheck } from './grader-check.js';
import { lookUp } from '../lookup.js';
import { checkTree } from '../uploaded-trees.js';
import { endBatch } from './batch-progress.js';

const MAX_BATCH_TRIALS = 100_000;

export interface BatchRequest {
  purpose: Batch['purpose'];
  /** The tasks to run. Defaults to every task in the suite. */
  tasks?: string[];
  /** For the purpose `probe`: tasks that are in no suite. */
  offSuite?: Task[];
  /** For the purpose `replay`: the id of a change to try with the live harness. */
  modification?: string;
  split?: Split;
  repeat: number;
  concurrency: number;
  generation?: number;
}

type TaskChoice = Pick<BatchRequest, 'purpose' | 'tasks' | 'split'>;

export interface TaskOutcome extends Omit<TaskTally, 'mode'> {
  /** Only in a check, where `trials` and `passed` are the solution's. */
  check?: { finding: CheckFinding; start: Tally };
}

export class BatchService {
  constructor(private readonly store: Store) {}

  async start(project: Project, request: BatchRequest, actor: Actor): Promise<Batch> {
    for (const { files } of request.offSuite ?? []) {
      for (const digest of Object.values(files)) await checkTree(this.store, digest);
    }
    return ProjectTransaction.run(this.store, project.id, actor, (tx) => startBatch(tx, request));
  }

  /** One trial of each task that the batch would solve. `usd` is null until such a trial has reported a cost. */
  async estimate(project: Project, choice: TaskChoice): Promise<{ trials: number; usd: number | null }> {
    const tasks = selectTasks(await this.store.suites.tasks(project.conditions.suiteDigest), choice);
    const { harness } = await liveHarness(this.store, project);
    const mean = meanCostOf(await historyOf(this.store, project, harness.digest, tasks));
    return { trials: tasks.length, usd: mean === null ? null : mean * tasks.length };
  }

  get(project: Project, id: string): Promise<Batch> {
    return lookUp('batch', id, (prefix) => this.store.batches.startingWith(project.id, prefix));
  }

  list(project: Project, filter: { status?: RunStatus }, page: PageRequest): Promise<Page<Batch>> {
    return this.store.batches.list(project.id, filter, page);
  }

  async outcomes(batch: Batch): Promise<TaskOutcome[]> {
    const tallies = await this.store.trials.tallyOfBatch(batch.id);
    if (batch.purpose !== 'check') return tallies.map(({ mode: _mode, ...tally }) => tally);
    const tasks = await this.store.suites.tasks(batch.conditions.suiteDigest);
    const recorded = new Set(tasks.flatMap(({ task }) => (task.files.recorded ? task.id : [])));
    const solutions = new Map(
      tallies.filter(({ mode }) => mode === 'solution').map((tally) => [tally.taskId, tally]),
    );
    return tallies
      .filter(({ mode }) => mode === 'start')
      .map(({ mode: _mode, trials, passed, ...tally }) => {
        const [start, solution] = [{ trials, passed }, solutions.get(tally.taskId) ?? null];
        const check = { finding: checkFinding(start, solution, recorded.has(tally.taskId)), start };
        return { ...tally, trials: solution?.trials ?? 0, passed: solution?.passed ?? 0, check };
      });
  }

  async cancel(project: Project, id: string, reason: string | undefined, actor: Actor): Promise<Batch> {
    const found = await this.get(project, id);
    return ProjectTransaction.run(this.store, project.id, actor, async (tx) => {
      const batch = await tx.tables.batches.get(found.id);
      if (batch.status !== 'running')
        throw new ConflictError(`The batch has ended already: it is ${batch.status}.`);
      await tx.record('batch_cancelled', { subjectId: batch.id, reason });
      return endBatch(tx, batch, 'cancelled', reason ?? null);
    });
  }
}

export async function startBatch(tx: ProjectTransaction, request: BatchRequest): Promise<Batch> {
  const { tables, project } = tx;
  const { conditions } = project;
  const { purpose, repeat, concurrency, generation = project.generation } = request;
  if (purpose !== 'check') await refuseIfOverdrawn(tables, project);
  const suite = request.offSuite ? await tables.suites.put(request.offSuite) : conditions.suiteDigest;
  const tasks = selectTasks(await tables.suites.tasks(suite), request);
  const round = tasks.flatMap((version) => modesFor(purpose, version).map((mode) => ({ version, mode })));
  const planned = round.length * repeat;
  if (planned > MAX_BATCH_TRIALS) {
    throw new TooLargeError(
      `That is ${planned} trials, and a batch holds at most ${MAX_BATCH_TRIALS}. Repeat less.`,
    );
  }
  const graderCheckId =
    purpose === 'check' || purpose === 'replay' ? null : await startGraderCheck(tx, tasks, concurrency);
  const trials = Array.from({ length: repeat }, () => round).flat();
  return createBatch(
    tx,
    { purpose, generation, concurrency, graderCheckId },
    trials,
    await harnessToTry(tx, request),
  );
}

async function harnessToTry(
  { tables, project }: ProjectTransaction,
  request: BatchRequest,
): Promise<Harness | undefined> {
  if (request.modification === undefined) return undefined;
  if (request.purpose !== 'replay')
    throw new InvalidInputError(
      'Only a replay can try a modification. Whole trials of one take an experiment.',
    );
  const modification = await lookUp('modification', request.modification, (prefix) =>
    tables.modifications.startingWith(project.id, prefix),
  );
  refuseIfUnapproved(modification);
  const harness = candidateHarness(project, await liveHarness(tables, project), modification);
  await tables.generations.putHarness(harness);
  return harness;
}

function selectTasks(suite: TaskVersion[], { purpose, tasks, split }: TaskChoice): TaskVersion[] {
  const wanted = tasks && new Set(tasks.map((id) => id.normalize()));
  const known = new Set(suite.map(({ task }) => task.id));
  const unknown = [...(wanted ?? [])].find((id) => !known.has(id));
  if (unknown !== undefined) {
    throw new InvalidInputError(`The suite has no task ${JSON.stringify(unknown)}. ${advise('list_tasks')}`);
  }
  // A replay runs among whole trials only if it is named.
  const fits = ({ spec }: Task): boolean =>
    purpose === 'replay' ? Boolean(spec.replay) : purpose !== 'solve' || Boolean(wanted) || !spec.replay;
  const selected = suite.filter(
    ({ task }) => fits(task) && (!wanted || wanted.has(task.id)) && (!split || task.spec.split === split),
  );
  if (selected.length === 0 && purpose === 'replay')
    throw new InvalidInputError(`There is no replay to run. ${advise('make_replay')}`);
  if (selected.length === 0)
    throw new InvalidInputError(`There is no ${split ? `${split} ` : ''}task to run.`);
  return selected;
}

function modesFor(purpose: BatchRequest['purpose'], { task }: TaskVersion): TrialMode[] {
  if (purpose !== 'check') return ['agent'];
  return hasSolution(task) ? ['start', 'solution'] : ['start'];
}
