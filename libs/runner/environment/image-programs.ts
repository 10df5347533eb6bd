import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { digestOf } from '#core/digest';
import { InfrastructureError } from '#core/errors';
import { hasSolution } from '#core/tasks/grader-proof';
import { commandCriteria, type Task, taskDigest } from '#core/tasks/task';
import { BrokenRootError } from '#sandbox/container/container';
import { GRADING } from '#sandbox/filesystem/layout';
import { tool } from '#sandbox/images/toolkit';
import { withSandbox } from '#sandbox/open-sandbox';
import type { SandboxOptions } from '#sandbox/options';
import type { GradingContext } from '../grading/grade.js';
import { callsIn } from '../grading/shell-syntax.js';
import { solve } from '../grading/solution-changes.js';
import type { SolverContext } from '../run-solver.js';
import type { TrialPlan } from '../trial-plan.js';
import { hiddenFiles } from '../worktree/hidden-files.js';
import { type PathState, PROGRAM_SCRIPT, type ProgramRequests } from './program-script.js';

/** What graders are made of, whether or not a criterion names it. */
const COMMON_PROGRAMS =
  `sh bash dash env python python3 pytest py.test uv uvx node npm npx perl ruby go cargo java mvn make git
  test [ true false echo printf cat head tail tee wc grep egrep fgrep sed awk cut tr sort uniq diff cmp find xargs ls stat
  timeout mktemp sha256sum md5sum jq curl`.split(/\s+/);

const MAX_SCRIPT_BYTES = 2 ** 16;

/** Neither can change while a task and its image stay the same, and each takes a sandbox to find out. */
const traces = new LRUCache<string, ProgramRequests['trace']['answer']>({ max: 500 });
const solutions = new LRUCache<string, string[]>({ max: 5000 });

async function ask<Request extends keyof ProgramRequests>(
  { checkout: { worktree }, basics, signal }: SolverContext,
  request: Request,
  given: ProgramRequests[Request]['given'],
  options?: Pick<SandboxOptions, 'grading' | 'keepsRootIn'>,
): Promise<ProgramRequests[Request]['answer']> {
  const folder = mkdtempSync(join(worktree.folder, 'programs-'));
  // Of the task's variables only PATH matters here, and NODE_OPTIONS could name a file of the agent's.
  const variables = { ...basics.variables, NODE_OPTIONS: '', LD_PRELOAD: '' };
  const { exitCode, stdout, stderr } = await withSandbox(
    { ...basics, ...options, variables, worktree: worktree.root, folder },
    (sandbox) =>
      sandbox.run({
        argv: [...tool('node'), '--openssl-config=/dev/null', '-e', PROGRAM_SCRIPT, request, GRADING],
        stdin: JSON.stringify(given),
        keepBytes: 2 ** 24,
        timeoutSeconds: 300,
        signal,
      }),
  );
  if (exitCode === 0) return JSON.parse(stdout.toString()) as ProgramRequests[Request]['answer'];
  // The other two run in an image that no agent has touched.
  const Failure = request === 'changed' || request === 'restore' ? BrokenRootError : InfrastructureError;
  throw new Failure(`The image's programs could not be checked: ${stderr.toString().slice(-2000)}`);
}

/** The programs that the criteria and the hidden shell scripts call. */
async function calledBy({ spec, files }: Task, { blobs }: SolverContext): Promise<string[]> {
  const scripts = commandCriteria(spec).map(({ command }) => command);
  for await (const { path, content } of hiddenFiles(blobs, files.hidden))
    if (path.endsWith('.sh') && content.length <= MAX_SCRIPT_BYTES)
      scripts.push(Buffer.from(content).toString());
  return scripts.flatMap(callsIn).flatMap(([program]) => /(?:^|\/bin\/)([\w.+-]+)$/.exec(program)?.[1] ?? []);
}

async function remembered<T extends object>(
  cache: LRUCache<string, T>,
  key: unknown[],
  find: () => Promise<T>,
): Promise<T> {
  const value = cache.get(digestOf(key)) ?? (await find());
  cache.set(digestOf(key), value);
  return value;
}

/**
 * Puts back the programs of the task's image that graders call, where the agent replaced, removed or shadowed one and
 * the solution does not. What the agent added stays. Returns the paths that had changed.
 */
export async function restorePrograms(plan: TrialPlan, context: GradingContext): Promise<string[]> {
  const { task, mode } = plan;
  const { basics, checkout, withFreshCheckout } = context;
  if (!basics.image || mode !== 'agent') return [];
  // Without a solution, there is no telling a grader's tool from the program that the task is about.
  const called = hasSolution(task) ? await calledBy(task, context) : [];
  const names = [...new Set([...COMMON_PROGRAMS, ...called])];
  const { setup, env, unprotected = [] } = task.spec;
  const root = [
    basics.image.digest,
    basics.isolation,
    basics.workdir,
    env,
    setup && checkout.start.worktree.folder,
  ];
  const traced = await remembered(traces, [root, names], () =>
    withFreshCheckout((fresh) => ask(fresh, 'trace', names)),
  );
  const states: PathState[] = [...new Map(traced.flatMap(([, paths]) => paths))];
  const changed = await ask(context, 'changed', states);
  if (changed.length === 0) return [];

  const bySolution = !hasSolution(task)
    ? []
    : await remembered(solutions, [root, taskDigest(task)], () =>
        withFreshCheckout(async (fresh) => {
          await solve(plan, fresh);
          return ask(fresh, 'changed', states);
        }),
      );
  // By name, since the agent may install a program somewhere else than the solution does.
  const released = new Set(
    traced
      .filter(
        ([name, paths]) => unprotected.includes(name) || paths.some(([path]) => bySolution.includes(path)),
      )
      .flatMap(([, paths]) => paths.map(([path]) => path)),
  );
  const undone = states.filter(([path]) => changed.includes(path) && !released.has(path));
  if (undone.length === 0) return [];
  const grading = join(checkout.worktree.folder, 'saved-programs');
  mkdirSync(grading);
  await withFreshCheckout((fresh) => ask(fresh, 'save', undone, { grading }));
  await ask(context, 'restore', undone, { grading, keepsRootIn: checkout.worktree.folder });
  return undone.map(([path]) => path).toSorted();
}
