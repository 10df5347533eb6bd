import { digestOf } from '#core/digest';
import type { CommandCriterion } from '#core/tasks/task';
import { loadTaskFolder } from '../suite.js';
import { LeftOut, type TaskDraft, writeTaskFile } from './draft.js';
import { causeOf } from './patience.js';

type Loaded = Awaited<ReturnType<typeof loadTaskFolder>>;
type TestLists = Pick<CommandCriterion, 'failToPass' | 'passToPass'>;

/** Runs a task, and throws LeftOut unless it is sound. If asked, it finds the tests that must turn and stay green. */
export type Check = (
  loaded: Loaded,
  how: Pick<TaskDraft, 'changedTests' | 'isOpenEnded'>,
) => Promise<TestLists | undefined>;

/** The task's image can't be had on this machine, so nothing is known of the task. */
export class MissingImage extends Error {}

/** A setup that failed for an earlier candidate, and was not run again. */
export class KnownFailure extends LeftOut {}

/** The solution failed, though most tests passed or they hung. So the code loads, and no other command on this install will help. */
export class FailedTests extends LeftOut {}

async function setupKey({ task: { spec, files }, blobs }: Loaded): Promise<string> {
  const tree = await blobs.readTree(files.workspace);
  const inputs = tree.filter((file) => spec.setupFiles?.includes(file.path) ?? true);
  return digestOf([spec.setup ?? '', spec.env ?? {}, spec.image, files.environment, inputs]);
}

/** The attempt that got furthest or, if no setup worked, what each of them printed. */
function mostTelling(failures: readonly LeftOut[]): LeftOut {
  const furthest = failures.findLast(({ reason }) => reason === 'solution_fails');
  const Failure = failures.every((failure) => failure instanceof KnownFailure) ? KnownFailure : LeftOut;
  return (
    furthest ?? new Failure('setup_fails', [...new Set(failures.map(({ message }) => message))].join('\n\n'))
  );
}

/** Gives a function that finds the first of a written draft's specs that is sound, and throws LeftOut if none is. */
export function prover(
  projectFolder: string,
  check: Check | undefined,
): (folder: string, draft: TaskDraft) => Promise<TaskDraft['spec']> {
  const failedSetups = new Map<string, string>();

  async function attempt(folder: string, draft: TaskDraft): Promise<TaskDraft['spec']> {
    const { spec, changedTests, isOpenEnded } = draft;
    await writeTaskFile(folder, draft);
    const loaded = await loadTaskFolder(folder, projectFolder);
    const key = await setupKey(loaded);
    if (failedSetups.has(key)) throw new KnownFailure('setup_fails', failedSetups.get(key));
    const tests = await check?.(loaded, { changedTests, isOpenEnded }).catch((error: unknown) => {
      if (error instanceof LeftOut && error.reason === 'setup_fails') failedSetups.set(key, error.message);
      throw error;
    });
    return { ...spec, criteria: spec.criteria.map((criterion) => Object.assign({}, criterion, tests)) };
  }

  return async (folder, draft) => {
    const failures: LeftOut[] = [];
    const settled = new Set<string | undefined>();
    for (const spec of [draft.spec, ...(draft.fallbacks ?? [])]) {
      if (settled.has(spec.setup)) continue;
      try {
        return await attempt(folder, { ...draft, spec });
      } catch (error) {
        if (!(error instanceof LeftOut) || !error.reason.endsWith('_fails')) throw error;
        failures.push(error);
        // The others need the same servers, and an installer retries for minutes before it gives up.
        if (spec === draft.spec && causeOf(error.message) === 'no_network') break;
        if (error instanceof FailedTests) settled.add(spec.setup);
      }
    }
    const failure = mostTelling(failures);
    throw failure instanceof KnownFailure ? failure : (draft.explain?.(failure) ?? failure);
  };
}
