import { appendFile, lstat, readFile, realpath } from 'node:fs/promises';
import { ConfigurationError } from '#core/errors';
import { MAX_FILE_BYTES } from '#core/file-tree';
import { isWithin, realPathOf } from '#sandbox/host';
import type { Sandbox } from '#sandbox/sandbox';
import { unlock } from './scan.js';
import { EXCLUDE_FILE, textFile } from './start-repository.js';
import { type FileContent, toBytePath, type Worktree } from './worktree.js';

const FILE = 'AGENTS.md';

// Text is handled one character to a byte here, so that the task's own file keeps its encoding.

async function originalFile(worktree: Worktree): Promise<FileContent | undefined> {
  const entry = await unlock(worktree.at(FILE)).catch(() => undefined);
  if (!entry) return undefined;
  if (entry.kind === 'folder' || entry.kind === 'special') {
    throw new ConfigurationError(
      `The workspace's ${FILE} is not a file, so the harness has no place. Rename it.`,
    );
  }
  return { path: FILE, mode: entry.kind, content: await worktree.read(FILE, entry.kind) };
}

/** A link is followed only to a file in the worktree: this runs on the host. */
async function ownText(worktree: Worktree): Promise<string> {
  const path = await realPathOf(worktree.at(FILE).toString());
  const isOwn = path && isWithin(path, await realpath(worktree.root)) && (await lstat(path)).isFile();
  return isOwn ? readFile(path, 'latin1') : '';
}

function withoutAddition(text: string, own: string, addition: string): string {
  const at = text.lastIndexOf(addition);
  if (at >= 0) return text.slice(0, at) + text.slice(at + addition.length);
  const ownLines = new Set(own.split('\n'));
  const added = new Set(addition.split('\n').filter((line) => line !== '' && !ownLines.has(line)));
  return text
    .split('\n')
    .filter((line) => !added.has(line))
    .join('\n');
}

/**
 * Adds the harness to AGENTS.md, out of git's sight. The file is there even for an empty harness,
 * so that the arms differ in its text alone. The returned function takes the addition out again,
 * and keeps what the agent itself wrote there.
 */
export async function addInstructions(
  worktree: Worktree,
  sandbox: Sandbox,
  instructions: string,
  signal: AbortSignal,
): Promise<() => Promise<void>> {
  const original = await originalFile(worktree);
  const own = await ownText(worktree);
  const separator = own === '' || instructions === '' ? '' : own.endsWith('\n') ? '\n' : '\n\n';
  const addition = separator + toBytePath(instructions);
  if (original) {
    await sandbox.run({
      argv: ['git', 'update-index', '--skip-worktree', FILE],
      timeoutSeconds: 120,
      signal,
    });
  }
  await appendFile(worktree.at(EXCLUDE_FILE), `/${FILE}\n`);
  await worktree.lay([textFile(FILE, own + addition)]);

  return async () => {
    await unlock(worktree.at(''));
    const entry = await unlock(worktree.at(FILE)).catch(() => undefined);
    if ((entry?.kind !== 'file' && entry?.kind !== 'executable') || entry.size > MAX_FILE_BYTES) return;
    const text = withoutAddition(await readFile(worktree.at(FILE), 'latin1'), own, addition);
    if (text !== own) await worktree.lay([textFile(FILE, text)]);
    else if (original) await worktree.lay([original]);
    else await worktree.discard(FILE);
  };
}
