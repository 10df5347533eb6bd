import { chmodSync, linkSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UPPER } from '#sandbox/filesystem/overlay';
import { runTool } from '#sandbox/host';
import { yieldIfBusy } from '#sandbox/yield';
import { type Listing, scan } from '../worktree/scan.js';
import { type BytePath, childOf, entryOf, parentsOf, Worktree } from '../worktree/worktree.js';

// An overlay renames no folder that a lower layer has, as `git mv` asks it to. The kernel's way around that, redirect_dir,
// is closed to ordinary users. So each trial starts with a copy of the source's folders, and a mask hides the originals.

/** How much a trial copies at most, in files and folders. A large file counts as several. */
const MAX_WEIGHT = 20_000;
const BYTES_PER_WEIGHT = 2 ** 14;
/** How much of that may be installed, so that no trial's cost grows with the install. */
const MAX_INSTALLED_WEIGHT = 500;

export const MASK = 'mask';

/** What the folder of each overlay of this start begins with: its upper layer, and the mask to lay over the start. */
export function templateOf(start: Worktree): string {
  return join(start.folder, 'template');
}

/** Stops counting once it is past the limit. */
async function weightOf(start: Worktree, top: BytePath, limit: number): Promise<number> {
  const paths = [top];
  let weight = 0;
  for (const path of paths) {
    await yieldIfBusy();
    const { kind, size } = entryOf(lstatSync(start.at(path)));
    if ((weight += 1 + Math.floor(size / BYTES_PER_WEIGHT)) > limit) break;
    if (kind !== 'folder') continue;
    for (const name of readdirSync(start.at(path), 'latin1')) paths.push(childOf(path, name));
  }
  return weight;
}

/** Splits the paths into the lightest ones that together fit the limit, and the rest. */
async function fitting(
  start: Worktree,
  paths: readonly BytePath[],
  limit: number,
): Promise<{ fit: BytePath[]; rest: BytePath[]; left: number }> {
  const weighed: [BytePath, number][] = [];
  for (const path of paths) weighed.push([path, await weightOf(start, path, limit)]);
  const split = { fit: [] as BytePath[], rest: [] as BytePath[], left: limit };
  for (const [path, weight] of weighed.sort((a, b) => a[1] - b[1])) {
    split[weight > split.left ? 'rest' : 'fit'].push(path);
    if (weight <= split.left) split.left -= weight;
  }
  return split;
}

/** The topmost folders to copy. Where one is too large or holds a large install, those inside it are tried. */
async function foldersToCopy(
  start: Worktree,
  outline: Listing,
  products: readonly BytePath[],
): Promise<BytePath[]> {
  const committed = [...outline.keys()].flatMap(
    (path) => /^((?:.*\/)?node_modules)$/s.exec(path)?.[1] ?? /^(.*)\/pyvenv\.cfg$/s.exec(path)?.[1] ?? [],
  );
  const installs = [...new Set([...products, ...committed])].filter((path) => start.entryAt(path));
  // An install at the top is in the way of no folder.
  const nested = installs.filter((path) => path.includes('/'));
  const { rest: large } = await fitting(start, nested, MAX_INSTALLED_WEIGHT);
  const holdsLarge = new Set(large.flatMap(parentsOf));
  const passedOver = new Set(['.git', ...installs]);
  const foldersIn = (folder: BytePath): BytePath[] =>
    readdirSync(start.at(folder), 'latin1')
      .map((name) => childOf(folder, name))
      .filter((path) => outline.get(path)?.kind === 'folder' && !passedOver.has(path));

  const chosen: BytePath[] = [];
  for (let [level, room] = [foldersIn(''), MAX_WEIGHT]; level.length > 0;) {
    const whole = level.filter((path) => !holdsLarge.has(path));
    const { fit, rest, left } = await fitting(start, whole, room);
    chosen.push(...fit);
    [level, room] = [[...level.filter((path) => holdsLarge.has(path)), ...rest].flatMap(foldersIn), left];
  }
  return chosen;
}

/** Makes the start's template. It holds links, and takes no more room than its folders. */
export async function prepareCopiedFolders(
  start: Worktree,
  { outline, products }: { outline: Listing; products: readonly BytePath[] },
  signal: AbortSignal,
): Promise<void> {
  const template = templateOf(start);
  const [copied, mask] = [new Worktree(join(template, UPPER)), new Worktree(join(template, MASK))];
  const mirror = (layer: Worktree, folder: BytePath): void => {
    mkdirSync(layer.at(folder), { recursive: true });
    chmodSync(layer.at(folder), lstatSync(start.at(folder)).mode);
  };
  for (const layer of [copied, mask]) mirror(layer, '');
  // To an overlay, this device says that the layers below have nothing by its name.
  const whiteout = join(mask.folder, 'whiteout');
  await runTool('mknod', [whiteout, 'c', '0', '0'], signal);

  for (const folder of await foldersToCopy(start, outline, products)) {
    for (const parent of parentsOf(folder)) for (const layer of [copied, mask]) mirror(layer, parent);
    linkSync(whiteout, mask.at(folder));
    mirror(copied, folder);
    for (const [path, { kind }] of await scan(start, signal, { below: folder })) {
      await yieldIfBusy();
      if (kind === 'folder') mirror(copied, path);
      else linkSync(start.at(path), copied.at(path));
    }
  }
}
