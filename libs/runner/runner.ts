import { resolve } from 'node:path';
import { InfrastructureError, messageOf, PawlError } from '#core/errors';
import { commandCriteria } from '#core/tasks/task';
import type { TrialResult } from '#core/trials/trial';
import { holdingEntries } from '#sandbox/cache/folder-cache';
import { removeAbandoned } from '#sandbox/cache/owner';
import { CacheUpkeep } from '#sandbox/cache/upkeep';
import { removeWithImage } from '#sandbox/images/tags';
import { withSandbox } from '#sandbox/open-sandbox';
import { SessionChecks } from './checks/session-checks.js';
import { downloadsOf } from './environment/downloads.js';
import { type Means, SandboxChoice } from './environment/sandbox-choice.js';
import { hasImage, imageOf, rootOf } from './environment/task-image.js';
import { solverOf, secretsFor } from './solver.js';
import { preflight } from './agent-source.js';
import type { Stage } from './setup.js';
import { type LivePlan, LiveStage } from './live/live-stage.js';
import { attempt, sandboxOptionsOf, type Solver, type SolverContext } from './run-solver.js';
import { withCheckout } from './worktree/checkouts.js';
import { diffOf, FOR_APPLY } from './worktree/diff.js';
import type { WithCheckout } from './grading/solution-changes.js';
import { type StartRecipe, startRepository } from './start/start-repository.js';
import type {
  AgentPlan,
  RunnerOptions,
  SessionPlan,
  SessionResult,
  TrialHooks,
  TrialPlan,
} from './trial-plan.js';
import { conductTrial, trialSolver } from './trial.js';

/**
 * Whatever an agent does is a result. A run rejects only with the signal's reason, a
 * ConfigurationError or an InfrastructureError, and leaves no process or worktree either way.
 */
export interface Runner {
  runTrial(plan: TrialPlan, hooks: TrialHooks): Promise<TrialResult>;
  runSession(plan: SessionPlan, hooks: TrialHooks): Promise<SessionResult>;
  /** Gives `work` the stage of a live session, which lasts until `work` ends. The signal cancels only its opening. */
  withLiveStage(
    plan: LivePlan,
    signal: AbortSignal,
    work: (stage: LiveStage) => Promise<void>,
  ): Promise<void>;
  /** Removes the worktrees of dead processes, and cache entries that have long been unused. */
  reclaim(): Promise<void>;
}

function recipeOf({ workspace, setup, setupFiles }: SessionPlan | LivePlan): StartRecipe {
  return { name: 'the project', workspace, setup, setupFiles };
}

export function createRunner({ home, blobs, env }: RunnerOptions): Runner {
  const upkeep = new CacheUpkeep(home, env);
  const worktrees = resolve(home, 'worktrees');
  const choice = new SandboxChoice(upkeep.path, env);

  /** Gives `work` the machine's means for this plan. What it takes from the cache stays there until it ends. */
  async function onStage<T>(
    plan: AgentPlan & Partial<Pick<TrialPlan, 'mode' | 'candidate' | 'task'>>,
    signal: AbortSignal,
    work: (stage: Stage & Pick<Means, 'overlays'>) => Promise<T>,
  ): Promise<T> {
    const { task, agent, limits, mode = 'agent' } = plan;
    try {
      signal.throwIfAborted();
      const { isolation, overlays } = await choice.meansFor(agent, task !== undefined && hasImage(task));
      return await holdingEntries({ path: upkeep.path, env }, async (cache) => {
        const basics = { isolation, cache, env, limits, privatePaths: [...plan.privatePaths, home] };
        for (const harness of mode === 'agent' ? [plan.candidate, plan.harness] : [])
          if (harness) await preflight(agent, harness, { blobs, basics, signal });
        const image = task && (await imageOf(task, { blobs, basics, signal }));
        const own = { image, workdir: image?.workdir ?? task?.spec.workdir, variables: task?.spec.env };
        return work({ blobs, basics: { ...basics, ...own }, signal, overlays });
      });
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof PawlError ? error : new InfrastructureError(messageOf(error), { cause: error });
    }
  }

  async function inCheckout<T>(
    { agent }: AgentPlan,
    recipe: StartRecipe,
    { overlays, ...stage }: Stage & Pick<Means, 'overlays'> & Pick<SolverContext, 'emit' | 'recording'>,
    work: (context: SolverContext) => Promise<T>,
  ): Promise<T> {
    const { basics, signal } = stage;
    const { image, workdir } = basics;
    const start = await startRepository({ ...recipe, image, workdir, overlays }, stage);
    if (basics.cache.hasGrown) await upkeep.keepWithinLimit();
    return withCheckout(start, { parent: worktrees, overlays, env, signal }, (checkout) =>
      work({
        ...stage,
        basics: { ...basics, image: start.image, overlay: checkout.worktree.overlay },
        checkout,
        secrets: secretsFor(agent, env),
      }),
    );
  }

  return {
    async runTrial(plan, hooks) {
      const { task } = plan;
      const { id, spec, files } = task;
      const solver = trialSolver(plan, env);
      const recipe = { ...files, name: `task ${id}`, setup: spec.setup, setupFiles: spec.setupFiles };
      return onStage(plan, hooks.signal, async (stage) => {
        const unheard = { ...stage, emit: () => undefined };
        const conduct = (
          one: TrialPlan,
          who: Solver | undefined,
          { emit, recording }: Pick<SolverContext, 'emit' | 'recording'>,
        ): Promise<TrialResult> => {
          const withFreshCheckout: WithCheckout = (work) =>
            inCheckout(plan, recipe, { ...unheard, recording }, work);
          return inCheckout(one, recipe, { ...stage, emit, recording }, (context) =>
            conductTrial(one, who, blobs, { ...context, withFreshCheckout }),
          );
        };
        const recording = await downloadsOf(task, stage, (mode, making) => {
          const proof = {
            ...plan,
            mode,
            task: { ...task, spec: { ...spec, criteria: commandCriteria(spec) } },
          };
          return conduct(proof, trialSolver(proof, env), { ...unheard, recording: making });
        });
        const result = await conduct(plan, solver, { emit: (event) => hooks.emit(event), recording });
        const image = await rootOf(stage);
        const { workdir } = stage.basics;
        return { ...result, ...(image && { image: image.digest }), ...(workdir && { workdir }) };
      });
    },

    async runSession(plan, hooks) {
      const solver = solverOf(plan, env);
      const work = async (context: SolverContext): Promise<SessionResult> => {
        const { checkout, basics, secrets, signal } = context;
        const watcher = new SessionChecks(plan);
        const { stop, seconds, found } = await attempt(solver, plan, watcher.watching(context));
        const { text, omittedPaths } = found
          ? await diffOf(checkout, found, { purpose: FOR_APPLY, secrets, env, signal })
          : { text: '', omittedPaths: ['.'] };
        // Real work's patch must not be lost over a measure of it.
        const scored = found && (await watcher.score({ text, omittedPaths }, context).catch(() => undefined));
        return {
          checks: scored?.checks,
          stopReason: stop.reason,
          isolation: basics.isolation,
          patch: text,
          omittedPaths,
          agentSeconds: seconds,
        };
      };
      return onStage(plan, hooks.signal, (stage) =>
        inCheckout(plan, recipeOf(plan), { ...stage, emit: (event) => hooks.emit(event) }, work),
      );
    },

    withLiveStage(plan, opening, work) {
      const { signal } = new AbortController();
      const open = ({ checkout, basics }: SolverContext): Promise<void> =>
        withSandbox(sandboxOptionsOf(basics, checkout.worktree), async (sandbox) => {
          const stage = new LiveStage(sandbox, { blobs, basics, signal }, plan);
          await stage.begin();
          await work(stage);
        });
      return onStage(plan, opening, (stage) =>
        inCheckout(plan, recipeOf(plan), { ...stage, emit: () => undefined }, open),
      );
    },

    async reclaim() {
      await removeAbandoned(worktrees, (path) => removeWithImage(path, env));
      await upkeep.removeUnused();
    },
  };
}
