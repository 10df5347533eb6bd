import { lstatSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { redactor } from '#core/secrets/redact';
import { commandCriteria } from '#core/tasks/task';
import type { CriterionResult, TrialResult } from '#core/trials/trial';
import { type Bind, GRADING } from '#sandbox/filesystem/layout';
import { folderBind } from '#sandbox/filesystem/mounts';
import { withSandbox } from '#sandbox/open-sandbox';
import type { Sandbox } from '#sandbox/sandbox';
import type { SolverContext } from '../run-solver.js';
import type { FileChange } from '../worktree/changes.js';
import { hiddenFiles, hiddenPaths } from '../worktree/hidden-files.js';
import { unlock } from '../worktree/scan.js';
import { type FileContent, layIn, type Worktree } from '../worktree/worktree.js';
import type { TrialPlan } from '../trial-plan.js';
import { runCriterion } from './criterion.js';
import { describeSolution, protect } from './protection.js';
import { installReporters, reporterSettings, virtualEnvironmentHooks } from './reporters/install.js';
import { failedTestsIn, gradeByLists, objectionTo, testsToRequire } from './required-tests.js';
import { RewardFolders } from './reward.js';
import { solutionChangesOf, type WithCheckout } from './solution-changes.js';
import { requiredTestFilter } from './solution-tests.js';
import { readRuns } from './test-runs.js';

export interface GradingContext extends SolverContext {
  /** To learn what the start has, or what the solution changes. */
  withFreshCheckout: WithCheckout;
}

/** Otherwise a criterion that asks whether all is committed would fail an agent that committed a new test case. */
async function hideFromGit(paths: readonly string[], sandbox: Sandbox, signal: AbortSignal): Promise<void> {
  const script =
    'xargs -0 git --literal-pathspecs ls-files -z -- | git update-index -z --skip-worktree --stdin';
  await sandbox.run({ argv: ['sh', '-c', script], stdin: paths.join('\0'), timeoutSeconds: 60, signal });
}

/** Moves the last criterion's reports out of the sandbox's reach, whatever the code under test made of their folder. */
function takeReports(folder: string, to: string): string {
  const reports = join(folder, 'reports');
  unlock(Buffer.from(folder));
  if (lstatSync(reports, { throwIfNoEntry: false })) {
    unlock(Buffer.from(reports));
    renameSync(reports, to);
  }
  mkdirSync(reports);
  return to;
}

/** Over the worktree, or in a folder of their own, for which it gives the mount. */
async function layHidden(
  worktree: Worktree,
  files: AsyncIterable<FileContent>,
  at?: string,
): Promise<Bind[]> {
  if (at) return [folderBind(await layIn(join(worktree.folder, 'hidden'), files), at, true)];
  await worktree.lay(files);
  return [];
}

/** Restores what is protected, lays the hidden files, and runs each command criterion in a new sandbox. */
export async function grade(
  plan: TrialPlan,
  changes: readonly FileChange[],
  context: GradingContext,
): Promise<Pick<TrialResult, 'criteria' | 'protectedChanges'>> {
  const { mode, task, requiredTests = {} } = plan;
  const { spec, files } = task;
  const { checkout, blobs, basics, secrets, recording, signal } = context;
  const { worktree, start } = checkout;
  const hidden = spec.hiddenAt ? [] : await hiddenPaths(blobs, files.hidden);
  const isSolution = mode === 'solution';
  const solutionChanges = isSolution
    ? () => describeSolution(checkout, changes, spec)
    : () => solutionChangesOf(plan, context.withFreshCheckout);
  const protection = await protect(checkout, changes, { spec, hidden, solutionChanges }, signal);
  const { restored, byDefault, kept, shadowedModules, isGraderFile } = protection;
  const isRequired = isSolution && (await requiredTestFilter(checkout, kept, { ...spec, hidden }));
  const binds = await layHidden(worktree, hiddenFiles(blobs, files.hidden), spec.hiddenAt);
  await worktree.lay(virtualEnvironmentHooks(start.outline));

  const folder = join(worktree.folder, 'grader');
  const grading = join(folder, 'grading');
  installReporters(grading);
  mkdirSync(join(grading, 'reports'));
  const reporters = basics.isolation === 'none' ? grading : GRADING;
  const redact = redactor(secrets);
  const criteria: CriterionResult[] = [];
  const rewards = new RewardFolders(folder, commandCriteria(spec));
  const options = { ...basics, worktree: worktree.root, folder, grading, recording };
  await withSandbox({ ...options, binds: [...binds, ...rewards.binds] }, async (sandbox) => {
    if (byDefault.length > 0) await hideFromGit(byDefault, sandbox, signal);
    for (const [at, criterion] of commandCriteria(spec).entries()) {
      const settings = reporterSettings(reporters, sandbox.worktree, shadowedModules, basics.image?.env);
      rewards.clear(criterion);
      const result = rewards.grade(
        criterion,
        await runCriterion(criterion, sandbox, { settings, secrets, signal }),
      );
      const runs = readRuns(takeReports(grading, join(folder, `reports-${at}`)), sandbox.worktree);
      if (mode !== 'agent' && runs.length > 0) {
        result.passedTests = testsToRequire(runs, isGraderFile, isRequired || (() => true));
        result.failedTests = failedTestsIn(runs);
      }
      let objection: string | undefined;
      if (criterion.failToPass ?? criterion.passToPass) {
        const { objection: unmet, ...counts } = gradeByLists(runs, criterion);
        // An exit code of null is a limit that was passed.
        Object.assign(result, counts, { passed: result.exitCode !== null });
        objection = unmet;
      } else if (result.passed) {
        // The solution is held to its own list, so that a criterion which no agent could pass shows in the task's check.
        const own = isSolution ? result.passedTests : undefined;
        const required = Object.hasOwn(requiredTests, criterion.id) ? requiredTests[criterion.id] : own;
        objection = objectionTo(runs, required ?? [], isGraderFile);
        if (objection && criterion.reward) result.score = 0;
      }
      if (objection)
        Object.assign(result, { passed: false, output: `${result.output}\n[${redact(objection)}]\n` });
      criteria.push(result);
    }
  });
  return { criteria, protectedChanges: redact(restored) };
}
