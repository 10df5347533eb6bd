import { commandAgentSchema } from '#core/agents/config';
import { ConfigurationError, messageOf } from '#core/errors';
import { composeHarness } from '#core/harness/harness';
import { hasSolution } from '#core/tasks/grader-proof';
import type { Task } from '#core/tasks/task';
import type { CheckFinding } from '#core/tasks/task-check';
import type { CriterionResult, TrialMode, TrialResult } from '#core/trials/trial';
import { NoSandboxError } from '#sandbox/backends/probe';
import { ImageUnavailableError } from '#sandbox/images/engine';
import { passedAllBut, type TestLists, testListsOf, turnsUntouchedTest } from './grading/test-lists.js';
import type { Runner } from './runner.js';
import { SetupOutageError } from './environment/outage.js';
import type { TrialPlan } from './trial-plan.js';

/** A bug often makes its test hang. Without the solution, a run gets this much longer than the solution's tests took. */
const START_TIME = { factor: 10, leastSeconds: 120 };
/** Once it has hung for that long, a later run need only show that it does not sometimes pass. */
const REPEATED_START_TIME = { factor: 3, leastSeconds: 10 };

/** A commit's own tests that take longer have hung, or would make every trial slow. There are other commits to try. */
const MINED_SOLUTION_SECONDS = 600;

/** Past this share of failures with the solution, the environment is wrong, and not just a few tests. */
const MAX_BROKEN_SHARE = 0.2;
/** A test that passes at random seems to turn green in one of 16 checks of two rounds, and in one of 1,024 of five. */
const EXTRA_ROUNDS = 3;

export interface TaskCheck {
  finding: CheckFinding | 'setup_fails' | 'no_image';
  /** Of the criterion or the setup that failed. */
  output: string;
  tests?: TestLists;
  /** In a run of the solution that failed: most tests passed or they hung, so the code did load. */
  testsRan?: boolean;
}

interface CheckOptions {
  rounds: number;
  signal: AbortSignal;
  /** The titles of the solution's own tests. With them, find the tests that must turn and stay green, and let those decide. */
  changedTests?: string[];
  /** It is not meant to have a solution, so only its setup is tried. */
  isOpenEnded?: boolean;
}

type TimedResult = TrialResult & { seconds: number };

function withTimeLimit(task: Task, seconds: number): Task {
  const criteria = task.spec.criteria.map((criterion) =>
    'command' in criterion
      ? { ...criterion, timeoutSeconds: Math.min(criterion.timeoutSeconds, seconds) }
      : criterion,
  );
  return { ...task, spec: { ...task.spec, criteria } };
}

/** Checks a task that is in no suite yet, by the same rule as a suite's tasks. It stops at the first wrong result. */
export async function checkTask(
  runner: Runner,
  given: Pick<TrialPlan, 'task' | 'limits' | 'privatePaths'>,
  options: CheckOptions,
): Promise<TaskCheck> {
  if (options.isOpenEnded && !given.task.spec.setup) return { finding: 'ok', output: '' };
  if (!options.isOpenEnded && !hasSolution(given.task)) return { finding: 'no_solution', output: '' };
  // Neither mode runs an agent, so checking needs no key.
  const agent = commandAgentSchema.parse({ kind: 'command', run: 'true' });
  const plan = { ...given, agent, harness: composeHarness([]), prices: {} };
  const hooks = { emit: () => undefined, signal: options.signal };
  try {
    if (options.isOpenEnded) {
      const task = { ...given.task, spec: { ...given.task.spec, criteria: [] } };
      await runner.runTrial({ ...plan, task, mode: 'start' }, hooks);
      return { finding: 'ok', output: '' };
    }
    const run = async (mode: TrialMode, task: Task): Promise<TimedResult> => {
      // The last event is the solver's end, so the setup is not counted.
      let began = performance.now();
      const emit = (): void => void (began = performance.now());
      const result = await runner.runTrial({ ...plan, task, mode }, { ...hooks, emit });
      return { ...result, seconds: (performance.now() - began) / 1000 };
    };
    return await inRounds(given.task, run, options);
  } catch (error) {
    const isOutage = error instanceof SetupOutageError;
    if ((isOutage ? error.cause : error) instanceof ImageUnavailableError)
      return { finding: 'no_image', output: messageOf(error) };
    if (!isOutage && (!(error instanceof ConfigurationError) || error instanceof NoSandboxError)) throw error;
    return { finding: 'setup_fails', output: error.message };
  }
}

async function inRounds(
  task: Task,
  run: (mode: TrialMode, task: Task) => Promise<TimedResult>,
  { rounds, changedTests }: CheckOptions,
): Promise<TaskCheck> {
  const [solutions, starts]: [CriterionResult[], CriterionResult[]] = [[], []];
  let tests: TestLists | undefined;
  let needed = rounds;
  for (let round = 0; round < needed; round++) {
    const solution = await run('solution', changedTests ? withTimeLimit(task, MINED_SOLUTION_SECONDS) : task);
    solutions.push(...solution.criteria);
    const output = solution.criteria.find(({ passed }) => !passed)?.output.trim() ?? '';
    const testsRan = solution.criteria.some((one) => one.timedOut || passedAllBut(0.5, one));
    const wrong = (finding: CheckFinding): TaskCheck => ({
      finding: round > 0 ? 'flaky' : finding,
      output,
      testsRan,
    });
    if (
      !solution.passed &&
      !(changedTests && solution.criteria.some((one) => passedAllBut(MAX_BROKEN_SHARE, one)))
    )
      return wrong('solution_fails');

    const { factor, leastSeconds } = starts.some(({ timedOut }) => timedOut)
      ? REPEATED_START_TIME
      : START_TIME;
    const limit = Math.ceil(Math.max(leastSeconds, factor * solution.seconds));
    const start = await run('start', withTimeLimit(task, limit));
    starts.push(...start.criteria);
    if (start.passed) return wrong('passes_at_start');
    tests = changedTests && testListsOf(starts, solutions);
    needed = rounds + (tests && turnsUntouchedTest(tests, starts, changedTests ?? []) ? EXTRA_ROUNDS : 0);
    if (!tests && solutions.some(({ passed }) => !passed)) return wrong('solution_fails');
  }
  return { finding: 'ok', output: '', tests };
}
