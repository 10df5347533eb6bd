import { lstat, readlink, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import { ConfigurationError } from '#core/errors';
import { isWithin, realPathOf } from './host.js';
import { type Mount, SCRATCH } from './layout.js';
import { SYSTEM_FOLDERS } from './toolchain.js';

export type Bind = Extract<Mount, { kind: 'bind' }>;

export interface RequestedMount {
  path: string;
  writable: boolean;
}

export const OWN_SUITES = join(
  dirname(createRequire(import.meta.url).resolve('#package.json')),
  'eval-suites',
);

const RESERVED = ['/pawl', '/proc', '/dev', '/sys'];

export function folderBind(source: string, target: string, writable: boolean): Bind {
  return { kind: 'bind', source, target, writable, isFolder: true };
}

export async function bindInPlace(path: string, writable = false): Promise<Bind | undefined> {
  const source = await realPathOf(path);
  if (source === undefined) return undefined;
  return {
    kind: 'bind',
    source,
    target: resolve(path),
    writable,
    isFolder: (await stat(source)).isDirectory(),
  };
}

export async function systemMounts(): Promise<Mount[]> {
  const mounts = await Promise.all(
    SYSTEM_FOLDERS.map(async (target): Promise<Mount | undefined> => {
      const stats = await lstat(target).catch(() => undefined);
      const source = stats?.isSymbolicLink() ? await readlink(target) : '';
      return /^\/?usr\//.test(source) ? { kind: 'link', source, target } : bindInPlace(target);
    }),
  );
  return mounts.filter((mount) => mount !== undefined);
}

/** An agent's own code may lie in the operator's repository. Nothing else that is private can be mounted. */
async function refusal(
  bind: Bind,
  privatePaths: readonly string[],
  home: string,
): Promise<string | undefined> {
  const { source, target } = bind;
  if (RESERVED.some((path) => isWithin(target, path)) || ['/', '/etc', SCRATCH].includes(target)) {
    return 'the sandbox has its own folder there';
  }
  if (source === home) return 'your home folder stays hidden';
  for (const path of privatePaths.filter((folder) => isWithin(source, folder))) {
    const isRepository = (await realPathOf(join(path, '.git'))) !== undefined;
    if (!isRepository || source === path || isWithin(source, join(path, '.git'))) {
      return `${path} stays hidden from agents`;
    }
  }
  return undefined;
}

export async function requestedBind(
  { path, writable }: RequestedMount,
  privatePaths: readonly string[],
  home: string,
): Promise<Bind> {
  const bind = await bindInPlace(path, writable);
  if (!bind) {
    throw new ConfigurationError(
      `The agent's mount ${path} does not exist on this worker. Create it, or remove it from agent.mounts.`,
    );
  }
  const reason = await refusal(bind, privatePaths, home);
  if (reason) {
    throw new ConfigurationError(
      `The agent can't mount ${path}: ${reason}. In agent.mounts, list only the files or folders that it needs.`,
    );
  }
  return bind;
}

/** Covers for each hidden folder that a bind would otherwise show. */
export function coversOf(shown: readonly Mount[], hidden: readonly string[]): Mount[] {
  const targets = shown.flatMap((mount) =>
    mount.kind === 'bind'
      ? hidden
          .filter((path) => isWithin(path, mount.source))
          .map((path) => join(mount.target, relative(mount.source, path)))
      : [],
  );
  // An agent can rearrange its scratch between two commands, but not a mount point within it.
  const inScratch = shown
    .filter(({ target }) => isWithin(dirname(dirname(target)), SCRATCH))
    .map(({ target }) => target.split('/', 3).join('/'))
    .filter((target) => !shown.some((mount) => mount.target === target));
  return [...new Set([...targets, ...inScratch])].map((target) => ({ kind: 'cover', target }));
}

export function parentsFirst(mounts: readonly Mount[]): Mount[] {
  const depth = ({ target }: Mount): number => target.split('/').length;
  return mounts.toSorted((a, b) => depth(a) - depth(b));
}
