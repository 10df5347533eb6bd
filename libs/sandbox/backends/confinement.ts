import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigurationError } from '#core/errors';
import { isWithin, WORKTREE } from '#core/paths';
import { hostView } from '../filesystem/host-view.js';
import {
  GRADING,
  HOME,
  IMAGE_SCRATCH,
  type Mount,
  PACKAGES,
  SCRATCH,
  SOCKETS,
  TOOLKIT,
} from '../filesystem/layout.js';
import { folderBind, parentsFirst } from '../filesystem/mounts.js';
import { searchPath } from '../host.js';
import { tool } from '../images/toolkit.js';
import { routeTo } from '../network/network.js';
import type { SandboxOptions } from '../options.js';
import { launch } from '../processes/launch.js';
import { forkShell, SYSTEM_PATH } from '../processes/shell.js';
import type { Sandbox } from '../sandbox.js';
import type { Backend, Enclosure } from './backend.js';
import { backendNamed, hasOwnRoot } from './backends.js';
import { unconfinedInit } from './init-script.js';

/** How each command of one sandbox is started. */
export interface Confinement extends Enclosure, Pick<Sandbox, 'worktree' | 'scratch' | 'shell'> {
  env: Record<string, string>;
}

function basicEnv(home: string, scratch: string): Record<string, string> {
  return { HOME: home, TMPDIR: scratch, USER: 'agent', SHELL: '/bin/bash', LANG: 'C.UTF-8', TERM: 'dumb' };
}

function imageEnv(own: Record<string, string>): Record<string, string> {
  const PATH = `${own.PATH ?? SYSTEM_PATH}:${TOOLKIT}/bin`;
  return { ...basicEnv('/root', SCRATCH), USER: 'root', ...own, PATH };
}

function packageEnv(folder: string): Record<string, string> {
  return { XDG_CACHE_HOME: folder, npm_config_cache: join(folder, 'npm') };
}

function unconfined({ worktree, folder, env, packageCache, ...options }: SandboxOptions): Confinement {
  if (options.workdir ?? options.recording ?? options.binds?.length)
    throw new ConfigurationError(
      'This task has paths or downloads of its own, which only a sandbox can give it.',
    );
  const scratch = join(folder, 'tmp');
  return {
    worktree,
    scratch,
    shell: ['bash'],
    env: {
      ...basicEnv(join(folder, 'home'), scratch),
      ...(packageCache && packageEnv(packageCache)),
      PATH: [join(process.execPath, '..'), ...searchPath(env)].join(':'),
      // Should the worktree lose its .git, git must not find a repository that holds Pawl's home.
      GIT_CEILING_DIRECTORIES: join(worktree, '..'),
    },
    start: (command) =>
      launch(command, { launcher: unconfinedInit(worktree), startShell: forkShell, isConfined: false }),
    close: async () => undefined,
  };
}

/** A mount point in a folder that commands can write to could be swapped for a link between two of them. */
function refuseOverlap(places: readonly string[], others: readonly Mount[]): void {
  const all = [...places, ...others.map(({ target }) => target)];
  for (const [at, place] of places.entries()) {
    const other = all.find((path, index) => index !== at && (isWithin(path, place) || isWithin(place, path)));
    if (other)
      throw new ConfigurationError(
        `The task's ${place} overlaps ${other}, which the sandbox also shows. Move one of them, or give the task an image.`,
      );
  }
}

async function confined(backend: Backend, options: SandboxOptions): Promise<Confinement> {
  const { folder, packageCache, image, recording, binds = [], network = [], workdir = WORKTREE } = options;
  const view = await hostView(options, hasOwnRoot(options));
  const scratch = image ? IMAGE_SCRATCH : SCRATCH;
  const sockets = join(folder, 'sockets');
  const hosts = network === 'host' ? [] : network;
  if (recording ?? hosts.length > 0) mkdirSync(sockets);
  const route = recording ? await recording.route(sockets) : routeTo(hosts);
  const given = [folderBind(options.worktree, workdir, true), ...binds];
  const others = [
    folderBind(join(folder, 'home'), HOME, true),
    folderBind(join(folder, 'tmp'), scratch, true),
    folderBind(join(folder, 'tmp'), '/dev/shm', true),
    ...(route ? [folderBind(sockets, SOCKETS, false)] : []),
    ...(packageCache ? [folderBind(packageCache, PACKAGES, true)] : []),
    ...(options.grading ? [folderBind(options.grading, GRADING, true)] : []),
    ...view.mounts,
  ];
  refuseOverlap(
    given.map(({ target }) => target),
    others,
  );
  const layout = { workdir, sharesNetwork: network === 'host', mounts: parentsFirst([...given, ...others]) };
  const enclosure = await backend.open(layout, route, options);
  return {
    ...enclosure,
    worktree: workdir,
    scratch,
    shell: image ? tool('bash') : ['bash'],
    env: {
      ...enclosure.env,
      ...(image ? imageEnv(image.env) : basicEnv(HOME, SCRATCH)),
      ...(packageCache && packageEnv(PACKAGES)),
      ...view.env,
      ...route?.env,
    },
  };
}

export async function prepareConfinement(options: SandboxOptions): Promise<Confinement> {
  mkdirSync(options.folder, { recursive: true, mode: 0o700 });
  for (const name of ['home', 'tmp']) mkdirSync(join(options.folder, name));
  return options.isolation === 'none'
    ? unconfined(options)
    : confined(backendNamed(options.isolation), options);
}
