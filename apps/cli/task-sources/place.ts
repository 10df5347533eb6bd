import path from 'node:path';
import { limitsSchema } from '#core/sessions/limits';
import { GitRepository } from '#formats/git/repository';
import {
  findProjectFile,
  type ProjectFile,
  readProjectFile,
  requireProjectFile,
  resolveIn,
} from '#formats/project-file';
import type { Admission } from '#formats/task-imports/admit';
import { LeftOut, type Overrides } from '#formats/task-imports/draft';
import { FailedTests, MissingImage } from '#formats/task-imports/prove';
import { checkTask } from '#runner/check-task';
import { createRunner } from '#runner/runner';
import { dim, note, oneLine } from '../output/terminal.js';
import { openHome } from '../server/home.js';
import { interrupted, listenForInterrupts } from '../server/interrupt.js';

const EVIDENCE_CHARS = 1500;

export interface SourceOptions extends Overrides {
  out?: string;
  limit: number;
  repeat: number;
  concurrency: number;
}

/** Its first line says what failed, and its end why, unless a stack's frames crowd that out. */
function shortened(whole: string): string {
  const output = whole.replace(/^([ \t]+at .*\n)(?:[ \t]+at .*\n)+/gm, '$1');
  if (output.length <= EVIDENCE_CHARS) return output;
  return `${oneLine(output.split('\n', 1)[0] ?? '', 100)}\n…${output.slice(-EVIDENCE_CHARS)}`;
}

/** Where new tasks go, and how they are checked. */
interface Place {
  out: string;
  suiteDir: string;
  admission: Admission;
  repository: GitRepository | undefined;
  project: ProjectFile | undefined;
}

/** With `--out`, no project is needed. */
export async function placeOf({ out, repeat, limit, concurrency }: SourceOptions): Promise<Place> {
  const file = (out ? findProjectFile : requireProjectFile)(process.cwd());
  const project = file ? await readProjectFile(file) : undefined;
  const folder = file ? path.dirname(file) : process.cwd();
  const suiteDir = project ? resolveIn(project, project.suite) : path.resolve(out ?? '');
  const target = path.resolve(out ?? suiteDir);
  const repository = await GitRepository.around(folder);
  const privatePaths = [...(repository ? [repository.root, repository.gitDir] : []), suiteDir, target];
  const limits = project?.policy.limits ?? limitsSchema.parse({});
  const check: Admission['check'] = async ({ task, blobs }, how) => {
    const runner = createRunner({ home: await openHome(process.env), blobs, env: process.env });
    const { finding, output, tests, testsRan } = await checkTask(
      runner,
      { task, limits, privatePaths },
      { rounds: repeat, signal: interrupted, ...how },
    );
    if (finding === 'no_image') throw new MissingImage(shortened(output));
    if (finding === 'solution_fails' && testsRan) throw new FailedTests(finding, shortened(output));
    if (finding !== 'ok' && finding !== 'not_run') throw new LeftOut(finding, shortened(output));
    return tests;
  };
  listenForInterrupts();
  return {
    out: target,
    suiteDir,
    admission: {
      out: target,
      projectFolder: folder,
      limit,
      concurrency,
      check: repeat > 0 ? check : undefined,
      note: (text) => note(dim(text)),
      signal: interrupted,
    },
    repository,
    project,
  };
}
