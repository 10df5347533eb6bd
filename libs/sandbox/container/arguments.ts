import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '#core/paths';
import { type Bind, HOME, type Layout, type Mount } from '../filesystem/layout.js';
import { folderBind } from '../filesystem/mounts.js';
import type { Engine } from '../images/engine.js';
import type { SandboxOptions } from '../options.js';
import { THREADS_PER_PROCESS } from '../processes/watchdog.js';
import { withoutUserNamespaces } from './seccomp.js';

/** The worker enforces the limits. The engine's own are this many times as high, and only stop a burst between two looks. */
const BACKSTOP = 2;
/** Engines hand these to every container, and they may hold a password. */
const PROXIES = ['HTTP', 'HTTPS', 'FTP', 'ALL', 'NO'].flatMap((name) => [
  `${name}_PROXY`,
  `${name}_PROXY`.toLowerCase(),
]);
/** What root needs to install packages and run as other users. It can make no device and change no mount. */
const ROOT_CAPABILITIES = [
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'FSETID',
  'KILL',
  'SETGID',
  'SETUID',
  'NET_BIND_SERVICE',
];

/** The worker's own user, as a container knows it. */
export function ownUser(engine: Engine): { uid: number; gid: number } {
  return engine.isRootless
    ? { uid: 0, gid: 0 }
    : { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
}

/** The option is read as a line of CSV. */
function mountOption(engine: Engine, { source, target, writable }: Bind): string {
  // Podman would leave a disk that is mounted below a read-only folder writable.
  const readOnly = writable ? [] : ['readonly', ...(engine.isPodman ? ['bind-nonrecursive'] : [])];
  const fields = ['type=bind', `source=${source}`, `target=${target}`, ...readOnly];
  return fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join();
}

/** A cover is an empty folder of the host's. The engine can make no mount point in it, so those are made here. */
function asBinds(mounts: readonly Mount[], folder: string): Bind[] {
  return mounts.flatMap((mount, at) => {
    if (mount.kind !== 'cover') return mount.kind === 'bind' ? [mount] : [];
    const source = join(folder, `cover-${at}`);
    mkdirSync(source, { recursive: true });
    for (const inner of mounts.filter(({ target }) => isWithin(dirname(target), mount.target))) {
      const point = join(source, relative(mount.target, inner.target));
      const isFile = inner.kind === 'bind' && !inner.isFolder;
      mkdirSync(isFile ? dirname(point) : point, { recursive: true });
      if (isFile) writeFileSync(point, '');
    }
    return [folderBind(source, mount.target, false)];
  });
}

/** Programs look their user up, and the image does not know the worker's. */
function passwdOf(engine: Engine, folder: string): Bind {
  const { uid, gid } = ownUser(engine);
  const file = join(folder, 'passwd');
  writeFileSync(file, `agent:x:${uid}:${gid}::${HOME}:/bin/bash\nroot:x:0:0::/root:/bin/sh\n`);
  return { ...folderBind(file, '/etc/passwd', false), isFolder: false };
}

/** The options of `run` that confine a container. A task's image can be written to, and the default image can't. */
export function confiningArguments(
  engine: Engine,
  layout: Layout,
  { image, limits, folder }: SandboxOptions,
): string[] {
  const mounts = [...asBinds(layout.mounts, folder), ...(image ? [] : [passwdOf(engine, folder)])];
  return [
    ['--network', layout.sharesNetwork ? 'host' : 'none'],
    ['--cap-drop', 'ALL', ...(image ? ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', name]) : [])],
    ['--security-opt', 'no-new-privileges', '--security-opt', 'label=disable'],
    withoutUserNamespaces(engine, folder),
    image ? [] : ['--read-only', ...(engine.isPodman ? ['--read-only-tmpfs=false'] : [])],
    ['--memory', `${Math.ceil(BACKSTOP * limits.memoryMb) + 128}m`],
    ['--pids-limit', `${BACKSTOP * THREADS_PER_PROCESS * limits.processes}`],
    // Else the engine would keep all that passes between the worker and the container.
    ['--log-driver', 'none', '--no-healthcheck'],
    PROXIES.flatMap((name) => ['--env', `${name}=`]),
    mounts.flatMap((mount) => ['--mount', mountOption(engine, mount)]),
  ].flat();
}
