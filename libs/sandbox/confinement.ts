import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Limits } from '#core/limits';
import type { Isolation } from '#core/trial';
import { bubblewrapLauncher } from './bubblewrap.js';
import { sandboxEtc } from './etc.js';
import { realPathOf, searchPath, userHome } from './host.js';
import { confinedInit, unconfinedInit } from './init-script.js';
import { landlockLauncher } from './landlock.js';
import { HOME, type Launcher, type Layout, type Mount, SCRATCH, SOCKETS, WORKTREE } from './layout.js';
import {
  bindInPlace,
  coversOf,
  folderBind,
  OWN_SUITES,
  parentsFirst,
  requestedBind,
  type RequestedMount,
  systemMounts,
  withRealPlaces,
} from './mounts.js';
import { openRoute } from './network.js';
import { findToolchain } from './toolchain.js';

export interface SandboxOptions {
  isolation: Isolation;
  /** The folder that commands start in and may change. */
  worktree: string;
  /** A new folder for the scratch and the home. The caller removes it after `close`. */
  folder: string;
  /** A folder that all sandboxes may share. No command sees it. */
  cache: string;
  /** The worker's variables, to find programs by. No command sees them. */
  env: NodeJS.ProcessEnv;
  limits: Limits;
  /** Folders to hide wherever they lie. The user's home and Pawl's own suites always are. */
  privatePaths?: readonly string[];
  mounts?: readonly RequestedMount[];
  /** The hosts to open through a proxy, or the machine's own network. Closed by default. */
  network?: readonly string[] | 'host';
}

/** How each command of one sandbox is started. */
export interface Confinement {
  worktree: string;
  scratch: string;
  env: Record<string, string>;
  launcher(hasInput: boolean): Launcher;
  close(): Promise<void>;
}

async function realPathsOf(paths: readonly string[]): Promise<string[]> {
  return (await Promise.all(paths.map(realPathOf))).filter((path) => path !== undefined);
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
    launcher: () => unconfinedInit(worktree),
    close: async () => undefined,
  };
}

/** What a sandbox sees of the machine, read-only but for the mounts that are asked for as writable. */
async function hostView(options: SandboxOptions): Promise<{ mounts: Mount[]; env: Record<string, string> }> {
  const { env } = options;
  const [privatePaths, homes, npmrcs, system] = await Promise.all([
    realPathsOf([...(options.privatePaths ?? []), OWN_SUITES, options.cache]),
    realPathsOf([userHome(env)]),
    // The global settings of a Node under /usr or /opt, which may hold a registry's token.
    realPathsOf([join(process.execPath, '../../etc/npmrc')]),
    systemMounts(),
  ]);
  const toolchain = await findToolchain(env, privatePaths);
  const tools = await Promise.all(toolchain.paths.map((path) => bindInPlace(path)));
  const given = [...system, ...tools.filter((bind) => bind !== undefined)];
  const listed = await Promise.all(
    (options.mounts ?? []).map((mount) => requestedBind(mount, privatePaths, homes[0])),
  );
  const requested = withRealPlaces(listed, given);
  const shown = [...given, ...requested];
  // Some service accounts have a home such as /usr/sbin.
  const hidden = [
    ...privatePaths,
    ...homes.filter((home) => !/^\/(usr\/)?(s?bin)?$/.test(home)),
    ...npmrcs.map(dirname),
  ];
  const etc = folderBind(await sandboxEtc(options.cache, requested), '/etc', false);
  return { mounts: [etc, ...shown, ...coversOf(shown, hidden)], env: toolchain.env };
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
    launcher: (hasInput) => [...launcher, ...confinedInit(hasInput, route?.daemon)],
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
