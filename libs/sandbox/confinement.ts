import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Limits } from '#core/limits';
import type { Isolation } from '#core/trial';
import { bubblewrapLauncher } from './bubblewrap.js';
import { hostView, type ViewOptions } from './host-view.js';
import { searchPath } from './host.js';
import { confinedInit, unconfinedInit } from './init-script.js';
import { landlockLauncher } from './landlock.js';
import { HOME, type Launcher, type Layout, SCRATCH, SOCKETS, WORKTREE } from './layout.js';
import { folderBind, parentsFirst } from './mounts.js';
import { openRoute } from './network.js';

export interface SandboxOptions extends ViewOptions {
  isolation: Isolation;
  /** The folder that commands start in and may change. */
  worktree: string;
  /** A new folder for the scratch and the home. The caller removes it after `close`. */
  folder: string;
  limits: Limits;
  /** The hosts to open through a proxy, or the machine's own network. Closed by default. */
  network?: readonly string[] | 'host';
}

/** How each command of one sandbox is started. */
export interface Confinement {
  worktree: string;
  scratch: string;
  env: Record<string, string>;
  launcher: Launcher;
  close(): Promise<void>;
}

function basicEnv(home: string, scratch: string): Record<string, string> {
  return { HOME: home, TMPDIR: scratch, USER: 'agent', SHELL: '/bin/bash', LANG: 'C.UTF-8', TERM: 'dumb' };
}

function unconfined({ worktree, folder, env }: SandboxOptions): Confinement {
  const scratch = join(folder, 'tmp');
  return {
    worktree,
    scratch,
    env: {
      ...basicEnv(join(folder, 'home'), scratch),
      PATH: [join(process.execPath, '..'), ...searchPath(env)].join(':'),
      // Should the worktree lose its .git, git must not find a repository that holds Pawl's home.
      GIT_CEILING_DIRECTORIES: join(worktree, '..'),
    },
    launcher: unconfinedInit(worktree),
    close: async () => undefined,
  };
}

async function confined(options: SandboxOptions, hosts: readonly string[]): Promise<Confinement> {
  const { folder, env } = options;
  const view = await hostView(options);
  const layout: Layout = {
    sharesNetwork: options.network === 'host',
    mounts: parentsFirst([
      folderBind(options.worktree, WORKTREE, true),
      folderBind(join(folder, 'home'), HOME, true),
      folderBind(join(folder, 'tmp'), SCRATCH, true),
      folderBind(join(folder, 'tmp'), '/dev/shm', true),
      ...(hosts.length > 0 ? [folderBind(join(folder, 'sockets'), SOCKETS, false)] : []),
      ...view.mounts,
    ]),
  };
  const launcher =
    options.isolation === 'bubblewrap'
      ? await bubblewrapLauncher(layout, env)
      : await landlockLauncher(layout, env, folder);
  const route = hosts.length > 0 ? await openRoute(hosts, join(folder, 'sockets')) : undefined;
  return {
    worktree: WORKTREE,
    scratch: SCRATCH,
    env: { ...basicEnv(HOME, SCRATCH), ...view.env, ...route?.env },
    launcher: [...launcher, ...confinedInit(route?.daemon)],
    close: async () => route?.close(),
  };
}

export async function prepareConfinement(options: SandboxOptions): Promise<Confinement> {
  const hosts = options.network === 'host' ? [] : (options.network ?? []);
  await mkdir(options.folder, { recursive: true, mode: 0o700 });
  const names = ['home', 'tmp', ...(hosts.length > 0 ? ['sockets'] : [])];
  await Promise.all(names.map((name) => mkdir(join(options.folder, name))));
  return options.isolation === 'none' ? unconfined(options) : confined(options, hosts);
}
