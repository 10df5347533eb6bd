import { chmodSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { InfrastructureError } from '#core/errors';
import { unfinishedPath } from '../cache/folder-cache.js';
import { quote, removeTree } from '../host.js';
import { spawnerUnder } from '../processes/spawner.js';
import { requireProgram } from '../programs.js';
import { readOnlyDevices } from './devices.js';

// An ordinary user may mount an overlay only in a namespace of their own. A shell that waits for its input to end keeps
// that namespace, and so it ends with the worker. Sandboxes start inside it, and the worker looks in through /proc.

/** The layer that takes what is written, in an overlay's folder. */
export const UPPER = 'upper';

/** Read-only folders shown as one writable folder. Only what is changed takes space. */
export interface Overlay {
  /** The whole of it, for a command that starts under `enter`. */
  merged: string;
  /** The whole of it, for the worker. No link may be resolved from here, and git can't run here. */
  seen: string;
  /** A folder on the host with each file that was written, and each folder in which something changed. */
  written: string;
  /** All its folders, uppermost first, from which to make an overlay of this one. */
  layers: readonly string[];
  /** A command line that runs the words appended to it where the overlay is mounted. */
  enter: readonly string[];
  unmount(): Promise<void>;
}

/**
 * Mounts the `lower` folders, uppermost first. `folder` takes what is written, and the caller removes it.
 * The folders in `template` are first copied into `folder`.
 */
export async function mountOverlay(
  lower: readonly string[],
  folder: string,
  env: NodeJS.ProcessEnv,
  template?: string,
): Promise<Overlay> {
  const [unshare, mount, nsenter] = await Promise.all([
    requireProgram('unshare', env),
    requireProgram('mount', env),
    requireProgram('nsenter', env),
  ]);
  for (const name of [UPPER, 'work', 'merged']) mkdirSync(join(folder, name));
  // By links, since a comma or a colon in a path would break the options.
  for (const [at, path] of lower.entries()) symlinkSync(path, join(folder, `${at}`));
  // Without `volatile`, unmounting would wait until the whole disk is synced.
  const options = `lowerdir=${[...lower.keys()].join(':')},upperdir=${UPPER},workdir=work,userxattr,volatile`;
  const hold = `${quote(mount)} -nci -t overlay -o ${options} overlay merged && echo $$ && read -r _`;
  const copy = template ? `cp -a ${quote(template)}/* . && ` : '';
  const holder = await spawnerUnder(await readOnlyDevices(env))(
    `cd ${quote(folder)} && ${copy}exec ${quote(unshare)} --map-root-user --mount /bin/sh -c ${quote(hold)}`,
    2,
  );
  const [stdout, stderr] = holder.outputs as [Readable, Readable];
  const complaint = text(stderr).catch(() => '');
  const ended = holder.exited.catch(() => undefined);
  const pid = await new Promise<number | undefined>((resolve) => {
    stdout.on('data', (line: Buffer) => resolve(Number(line))).once('close', () => resolve(undefined));
  });
  if (pid === undefined)
    throw new InfrastructureError(`No overlay can be mounted: ${(await complaint).trim()}`);
  const [merged, written] = [join(folder, 'merged'), join(folder, UPPER)];
  return {
    merged,
    seen: `/proc/${pid}/root${merged}`,
    written,
    layers: [written, ...lower],
    enter: [nsenter, '--preserve-credentials', '--user', '--mount', `--target=${pid}`],
    async unmount() {
      holder.stdin.end();
      await ended;
      // The kernel makes this with no rights at all, which would stop `rm`.
      chmodSync(join(folder, 'work/work'), 0o700);
    },
  };
}

/** Whether overlays work on the disk that holds this cache. They need Linux 5.11, and a disk with extended attributes. */
export async function canOverlay(cache: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  const folder = await unfinishedPath(cache);
  try {
    mkdirSync(join(folder, 'lower/made/again'), { recursive: true });
    const overlay = await mountOverlay([join(folder, 'lower')], folder, env);
    try {
      // Some disks take the mount, and fail at this.
      rmSync(join(overlay.seen, 'made'), { recursive: true });
      mkdirSync(join(overlay.seen, 'made'));
    } finally {
      await overlay.unmount();
    }
    return true;
  } catch {
    return false;
  } finally {
    await removeTree(folder);
  }
}
