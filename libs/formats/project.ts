import { realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import type { AgentConfig } from '#core/agent-config';
import { InvalidInputError } from '#core/errors';
import type { Registration } from '#core/project';
import { GitRepository } from './git-repository.js';
import type { LocalBlobs } from './local-blobs.js';
import { resolveMounts, versionOfMounts } from './mounts.js';
import { type ProjectFile, readProjectFile, resolveIn } from './project-file.js';
import { type LoadedSuite, loadSuite } from './suite.js';
import { shownPath } from './text-file.js';

export interface LoadedProject {
  name: string;
  registration: Registration;
  blobs: LocalBlobs;
  suiteDir: string;
  repository: GitRepository | undefined;
}

/** Reads a project whole, so that any fault in its files is found before anything is stored. */
export async function loadProject(file: string): Promise<LoadedProject> {
  const project = await readProjectFile(file);
  const folder = await realpath(path.dirname(file));
  const suitePath = resolveIn(project, project.suite);
  if (!(await stat(suitePath).catch(() => undefined))?.isDirectory()) {
    throw new InvalidInputError(
      `${shownPath(file)}: suite names ${JSON.stringify(project.suite)}, which is no folder; create it, or give the path of your tasks' folder.`,
    );
  }
  const [suite, repository] = await Promise.all([loadSuite(suitePath, folder), GitRepository.around(folder)]);
  const root = repository?.root ?? folder;
  const secret = [...suite.folders, ...(repository ? [repository.gitDir] : [])];
  const { agent, showsCheckout } = await resolveAgent(project, suite, root, secret);
  const checkout = {
    path: folder,
    privatePaths: showsCheckout ? secret : [root, ...secret],
    rootCommit: await repository?.rootCommit(),
  };
  return {
    name: project.name,
    registration: { agent, policy: project.policy, tasks: suite.tasks, checkout },
    blobs: suite.blobs,
    suiteDir: await realpath(suitePath),
    repository,
  };
}

async function resolveAgent(
  project: ProjectFile,
  suite: LoadedSuite,
  root: string,
  secret: string[],
): Promise<{ agent: AgentConfig; showsCheckout: boolean }> {
  const { agent } = project;
  if (!('mounts' in agent)) return { agent, showsCheckout: false };
  const mounts = await resolveMounts(project, agent.mounts, secret);
  const realPaths = await Promise.all(mounts.map((mount) => realpath(mount.path)));
  const whole = mounts[realPaths.indexOf(root)];
  if (whole && (suite.usesCommits || whole.writable)) {
    const risk = whole.writable
      ? 'no agent may write to it'
      : 'it holds the answers to tasks that start from a commit';
    throw new InvalidInputError(
      `${shownPath(project.file)}: agent.mounts names the whole checkout, and ${risk}; mount only the agent's own files.`,
    );
  }
  const version = [agent.version, await versionOfMounts(mounts, [root, ...secret])].filter(Boolean).join('+');
  return { agent: { ...agent, mounts, version: version || undefined }, showsCheckout: whole !== undefined };
}
