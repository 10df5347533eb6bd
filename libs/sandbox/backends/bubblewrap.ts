import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readOnlyDevices } from '../filesystem/devices.js';
import { type Layout, type Mount, UID } from '../filesystem/layout.js';
import { bindInPlace, parentsFirst } from '../filesystem/mounts.js';
import type { Overlay } from '../filesystem/overlay.js';
import { mountedInRoot } from '../images/mount-points.js';
import { rootEmulation } from '../images/root-emulation.js';
import { toolkitMounts } from '../images/toolkit.js';
import type { SandboxOptions } from '../options.js';
import { requireProgram } from '../programs.js';
import type { Backend } from './backend.js';
import { fixForNamespaces } from './namespace-fixes.js';
import { inNamespaces, type Launcher } from './namespaces.js';

export const bubblewrap: Backend = {
  name: 'bubblewrap',
  platforms: ['linux'],
  root: 'host_or_image',
  fixFor: fixForNamespaces,
  open: inNamespaces(launcher),
};

/** Of root's rights, those over its own files. None lets it change a mount. */
const ROOT_CAPABILITIES = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER'];

/** Who a command is, and what its root holds. */
interface Root {
  /** Comes before bubblewrap on the command line. */
  wrapper: string[];
  options: string[];
  mounts: Mount[];
  isWritable: boolean;
}

function mountArguments(mount: Mount): string[] {
  switch (mount.kind) {
    case 'bind':
      return [mount.writable ? '--bind' : '--ro-bind', mount.source, mount.target];
    case 'cover':
      return ['--tmpfs', mount.target];
    case 'link':
      return ['--symlink', mount.source, mount.target];
  }
}

async function imageRoot(layout: Layout, overlay: Overlay, options: SandboxOptions): Promise<Root> {
  const filter = join(options.folder, 'seccomp');
  writeFileSync(filter, rootEmulation());
  const names = layout.sharesNetwork ? ['/etc/resolv.conf', '/etc/hosts'] : [];
  const mounts: Mount[] = [
    { kind: 'cover', target: '/pawl' },
    ...(await Promise.all(names.map((path) => bindInPlace(path)))).filter((bind) => bind !== undefined),
    ...(await toolkitMounts(undefined, options)),
    ...layout.mounts,
  ];
  return {
    wrapper: ['/bin/sh', '-c', 'exec "$@" 9<"$0"', filter],
    options: [
      ['--uid', '0', '--gid', '0', '--seccomp', '9', '--hostname', 'localhost'],
      ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', name]),
      ['--bind', join(overlay.merged, 'root'), '/'],
    ].flat(),
    mounts: parentsFirst(await mountedInRoot(overlay, mounts)),
    isWritable: true,
  };
}

async function launcher(layout: Layout, options: SandboxOptions): Promise<Launcher> {
  const { env, image, overlay } = options;
  const bwrap = await requireProgram('bwrap', env);
  const root: Root =
    image && overlay
      ? await imageRoot(layout, overlay, options)
      : {
          wrapper: [],
          options: ['--uid', `${UID}`, '--gid', `${UID}`],
          mounts: layout.mounts,
          isWritable: false,
        };
  const covers = root.mounts.filter(({ kind }) => kind === 'cover').map(({ target }) => target);
  const words = [
    ['--unshare-all', '--unshare-user', ...(layout.sharesNetwork ? ['--share-net'] : [])],
    // In a user namespace of its own, a command could move its mount points and reach more of the kernel.
    ['--disable-userns', '--cap-drop', 'ALL', ...root.options],
    // With its own init, bubblewrap would exit before the sandbox's other processes are dead.
    ['--as-pid-1', '--die-with-parent', '--new-session', '--info-fd', '4'],
    ['--proc', '/proc', '--dev', '/dev', '--chdir', '/'],
    ...root.mounts.map(mountArguments),
    // A writable tmpfs is memory that no process is charged for, and root could write to /proc/sys.
    ...[...covers, '/proc', '/dev', ...(root.isWritable ? [] : ['/'])].map((target) => [
      '--remount-ro',
      target,
    ]),
  ];
  return { argv: [...root.wrapper, bwrap, ...words.flat(), '--'], prelude: await readOnlyDevices(env) };
}
