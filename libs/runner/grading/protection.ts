import { WORKTREE } from '#core/paths';
import { commandCriteria, type TaskSpec } from '#core/tasks/task';
import type { FileChange, Workspace } from '../worktree/changes.js';
import { isGitControl, isProtectedBy, matchesAny, reportable, undo } from '../worktree/restore.js';
import type { Entry } from '../worktree/scan.js';
import { type FileContent, toBytePath, toText, type Worktree } from '../worktree/worktree.js';
import { controlsOf, isCache, isTestCode, runsCode, standardModuleAt } from './controls.js';
import { type Manifest, manifestAt, packageScripts } from './manifests.js';

const MAX_TEXT_BYTES = 4 * 2 ** 20;

/** What the task's solution changes, and so an agent may change too. */
export interface SolutionChanges {
  paths: ReadonlySet<string>;
  /** By a manifest's path. Absent where the manifest can't be read. */
  parts: ReadonlyMap<string, readonly string[]>;
  addsTests: boolean;
}

export interface Protection {
  /** The protected paths that had changed. */
  restored: string[];
  /** Those of them that the task does not list, but Pawl protects by default. */
  byDefault: string[];
  /** The changes that stand. */
  kept: FileChange[];
  /** The standard modules of Python whose names the agent, and not the solution, gave to new files. */
  shadowedModules: string[];
  isGraderFile: (path: string) => boolean;
}

const commandsOf = ({ criteria }: TaskSpec): string[] =>
  commandCriteria({ criteria }).map(({ command }) => command);

/** A new or deleted folder is judged by the files in it. */
function isOfFile({ path, before, after }: FileChange): boolean {
  return [before, after].some((entry) => entry && entry.kind !== 'folder') && !/(^|\/)\.git(\/|$)/.test(path);
}

/** Empty where there is no file. Throws on anything but a plain file of a sane size. */
export async function textOf(worktree: Worktree, path: string, entry: Entry | undefined): Promise<string> {
  if (!entry) return '';
  if ((entry.kind !== 'file' && entry.kind !== 'executable') || entry.size > MAX_TEXT_BYTES)
    throw new Error('It is no text file.');
  return (await worktree.read(path, entry.kind)).toString();
}

/** The parts that differ but are not `allowed`, and the file with those restored. Undefined where a side can't be read. */
async function compare(
  { start, worktree }: Workspace,
  { path, before, after }: FileChange,
  manifest: Manifest,
  allowed: readonly string[] = [],
): Promise<{ parts: string[]; mended: FileContent } | undefined> {
  try {
    const [old, now] = [await textOf(start.worktree, path, before), await textOf(worktree, path, after)];
    const parts = manifest.changedParts(old, now).filter((part) => !allowed.includes(part));
    return { parts, mended: { path, mode: 'file', content: Buffer.from(manifest.restore(old, now, parts)) } };
  } catch {
    return undefined;
  }
}

export async function describeSolution(
  checkout: Workspace,
  changes: readonly FileChange[],
  spec: TaskSpec,
): Promise<SolutionChanges> {
  const files = changes.filter(isOfFile);
  const parts = new Map<string, string[]>();
  for (const change of files) {
    const manifest = manifestAt(change.path, commandsOf(spec));
    const difference = manifest && (await compare(checkout, change, manifest));
    if (difference) parts.set(change.path, difference.parts);
  }
  return {
    paths: new Set(files.map(({ path }) => path)),
    parts,
    addsTests: files.some(({ path, before }) => !before && isTestCode(path)),
  };
}

async function controlTest(
  { start }: Workspace,
  spec: TaskSpec,
  hidden: readonly string[],
): Promise<(path: string) => boolean> {
  const commands = commandsOf(spec);
  const manifest = await textOf(start.worktree, 'package.json', start.outline.get('package.json')).catch(
    () => '',
  );
  return controlsOf({
    paths: [...start.outline.keys()],
    start: { has: (path) => start.worktree.entryAt(path) !== undefined },
    hidden,
    commands: [...commands, ...packageScripts(manifest, commands)],
    searchPath: `${spec.env?.PATH ?? ''}:${start.image?.env.PATH ?? ''}`,
    workdir: start.image?.workdir ?? spec.workdir ?? WORKTREE,
  });
}

/** The changes that Pawl undoes by default, where the task does not list the path: whole files, and parts of manifests. */
async function defaultsAmong(
  changes: readonly FileChange[],
  checkout: Workspace,
  spec: TaskSpec,
  isControl: (path: string) => boolean,
  solution: () => Promise<SolutionChanges>,
): Promise<{ whole: FileChange[]; mended: FileContent[] }> {
  const whole = new Set<FileChange>();
  const mended: FileContent[] = [];
  for (const change of changes) {
    const { path, after } = change;
    const manifest = manifestAt(path, commandsOf(spec));
    const difference = manifest && (await compare(checkout, change, manifest));
    if (!manifest || !difference || isControl(path)) {
      if ((manifest || isControl(path)) && !(await solution()).paths.has(path)) whole.add(change);
    } else if (difference.parts.length > 0) {
      const beyond = await compare(checkout, change, manifest, (await solution()).parts.get(path));
      if (!beyond?.parts.length) continue;
      if (after) mended.push(beyond.mended);
      else whole.add(change);
    }
  }
  // The agent's own tests may rest on a fixture or a setting that is now gone, and must not fail it for that.
  if (whole.size + mended.length > 0 && !(await solution()).addsTests)
    for (const change of changes) if (!change.before && isTestCode(change.path)) whole.add(change);
  return { whole: [...whole], mended };
}

/** Puts back the task's `protected` paths, whatever else decides how the tests run, and git's own controls. */
export async function protect(
  checkout: Workspace,
  changes: readonly FileChange[],
  task: { spec: TaskSpec; hidden: readonly string[]; solutionChanges: () => Promise<SolutionChanges> },
  signal: AbortSignal,
): Promise<Protection> {
  const { spec, hidden, solutionChanges } = task;
  let known: SolutionChanges | undefined;
  const solution = async (): Promise<SolutionChanges> => (known ??= await solutionChanges());
  const listed = new Set(changes.filter(isProtectedBy(spec.protected)));
  const [isListed, isReleased] = [matchesAny(spec.protected), matchesAny(spec.unprotected ?? [])];
  const isControl = await controlTest(checkout, spec, hidden);
  const open = runsCode(commandsOf(spec))
    ? changes.filter((change) => isOfFile(change) && !listed.has(change) && !isReleased(toText(change.path)))
    : [];
  const others = open.filter(({ path }) => !isCache(path));
  const { whole, mended } = await defaultsAmong(others, checkout, spec, isControl, solution);
  const shadowed = new Set<string>();
  for (const { path, before } of others) {
    const name = !before && standardModuleAt(path);
    if (name && !(await solution()).paths.has(path)) shadowed.add(name);
  }

  // A cache is dropped and not restored, or it would look newer than the agent's source.
  const caches = open.filter(({ path }) => isCache(path)).map(({ path, after }) => ({ path, after }));
  const undone = new Set([...listed, ...whole, ...changes.filter(isGitControl)]);
  await undo(
    checkout,
    [...undone, ...caches].sort((a, b) => (a.path < b.path ? -1 : 1)),
    signal,
  );
  await checkout.worktree.lay(mended);

  const byDefault = [...whole, ...mended].map(({ path }) => path);
  const kept = changes.filter((change) => isOfFile(change) && !undone.has(change));
  const [keptPaths, hiddenPaths] = [
    new Set(kept.map(({ path }) => toText(path))),
    new Set(hidden.map(toText)),
  ];
  return {
    restored: reportable([...[...listed].map(({ path }) => path), ...byDefault]),
    byDefault: reportable(byDefault),
    kept: kept.filter(({ path }) => !hiddenPaths.has(toText(path))),
    shadowedModules: [...shadowed],
    isGraderFile: (path) =>
      path === '-' ||
      path.startsWith('/') ||
      hiddenPaths.has(path) ||
      (!keptPaths.has(path) &&
        checkout.start.worktree.entryAt(toBytePath(path)) !== undefined &&
        (isListed(path) || isControl(path))),
  };
}
