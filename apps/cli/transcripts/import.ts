import { setFlagsFromString } from 'node:v8';
import { InvalidInputError } from '#core/errors';
import { formatCount, shortId } from '#core/format';
import { sumTotals, type TraceTotals } from '#core/sessions/trace';
import { GitRepository } from '#formats/git/repository';
import { type TranscriptFile, TranscriptFinder } from '#formats/transcripts/find';
import { scrubber } from '#formats/transcripts/scrub';
import type { Result } from '../command.js';
import { dim, note, oneLine, Styled, table } from '../output/terminal.js';
import type { Scope } from '../project.js';
import { type Uploaded, uploadTranscript } from './upload.js';

const LISTED_SESSIONS = 20;
const HEADLESS = 'A script started it, and no person. To take such runs too, give --headless.';

interface Skipped {
  file: string;
  reason: string;
}

/** The repository around a folder, and its other worktrees. */
export async function worktreesAround(folder: string): Promise<string[]> {
  const listing = await (await GitRepository.around(folder))?.read('worktree', 'list', '--porcelain', '-z');
  return listing?.split('\0').flatMap((line) => /^worktree (.+)/s.exec(line)?.[1] ?? []) ?? [folder];
}

/** Why a file that was found, and not named, is no session of the user's. */
export function whyNotOwn(
  { parentId, isHeadless }: TranscriptFile,
  takesHeadless = false,
): string | undefined {
  if (parentId) return "It is a subagent's, and its session's file is missing.";
  return isHeadless && !takesHeadless ? HEADLESS : undefined;
}

export interface Transcripts {
  /** The paths that the user named. */
  paths: string[];
  roots: string[];
  files: TranscriptFile[];
}

/** With no path, it finds this repository's sessions in the agents' own folders. Call it before a server starts. */
export async function findTranscripts(paths: string[]): Promise<Transcripts> {
  // Left alone, V8 spends 90 MB on optimising WebAssembly, and lets a long file's garbage pile up.
  setFlagsFromString('--liftoff-only');
  setFlagsFromString('--heap-growing-percent=20');
  const finder = new TranscriptFinder();
  const roots = await worktreesAround(process.cwd());
  const files = paths.length === 0 ? await finder.savedIn(roots, process.env) : [];
  for (const path of paths) files.push(...(await finder.at(path)));
  return { paths, roots, files };
}

export async function importTranscripts(
  scope: Scope,
  { paths, roots, files }: Transcripts,
  headless?: boolean,
): Promise<Result> {
  const scrub = scrubber(process.env);
  const uploaded: Uploaded[] = [];
  const skipped: Skipped[] = [];
  for (const found of files) {
    const { file } = found;
    try {
      const reason = paths.includes(file) ? undefined : whyNotOwn(found, headless);
      if (reason) skipped.push({ file, reason });
      else uploaded.push(await uploadTranscript(scope, found, { scrub, roots }));
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      skipped.push({ file, reason: error.message });
    }
  }
  // Unreadable files in a folder are skipped. A file that the user named and that can't be read is an error.
  const refused = skipped.filter(({ file }) => paths.includes(file)).map(({ reason }) => reason);
  if (paths.length > 0 && uploaded.length === 0 && !skipped.some(({ reason }) => reason === HEADLESS))
    throw new InvalidInputError(refused.join('\n') || `There is no transcript in ${paths.join(' or ')}.`);
  const warnings = [...refused, ...uploaded.flatMap((one) => one.warnings)];
  note(...warnings.map((warning) => [new Styled('yellow', 'Warning: '), warning]));
  return { ...summaryOf(uploaded, skipped, warnings), isError: refused.length > 0 };
}

function summaryOf(uploaded: Uploaded[], skipped: Skipped[], warnings: string[]): Result {
  // The runs of one resumed thread are files of one transcript, and its sessions count once.
  const counted = new Set<string>();
  const files = uploaded.map(({ sessions, ...file }) => {
    const own = sessions.filter(({ id }) => !counted.has(id) && counted.add(id));
    return { ...file, id: sessions.at(-1)?.id ?? null, totals: sumTotals(own.map(({ totals }) => totals)) };
  });
  const counts = countsOf(sumTotals(files.map(({ totals }) => totals)));
  const fresh = files.filter(({ addedEvents }) => addedEvents > 0);
  const rows = fresh
    .slice(-LISTED_SESSIONS)
    .map(({ id, title, totals }) => [shortId(id ?? ''), String(totals.turns ?? 0), oneLine(title, 70)]);
  const headless = skipped.filter(({ reason }) => reason === HEADLESS).length;
  const others = skipped.length - headless;
  return {
    json: {
      ...counts,
      imported: fresh.length,
      unchanged: files.length - fresh.length,
      sessions: files.map(({ id, file, addedEvents, totals }) => ({
        id,
        file,
        addedEvents,
        ...countsOf(totals),
      })),
      skipped,
      warnings,
    },
    lines: [
      ...(rows.length > 0 ? table(['ID', 'Turns', 'Prompt'], rows) : []),
      files.length > 0
        ? `Read ${formatCount(files.length, 'transcript')}: ${formatCount(counts.turns, 'turn')}, ${formatCount(counts.toolCalls, 'tool call')}, ${formatCount(counts.toolErrors, 'tool error')}. ${fresh.length} had something new.`
        : 'Found no session of yours.',
      ...(headless > 0
        ? [dim(`Left out ${formatCount(headless, 'run')} that a script started; --headless takes them.`)]
        : []),
      ...(others > 0 ? [dim(`Skipped ${formatCount(others, 'file')}; --json says why.`)] : []),
      ...(fresh.length > 0 ? ['See what went wrong in them: pawl session mistakes'] : []),
    ],
  };
}

function countsOf({
  turns,
  toolCalls,
  toolErrors,
  usage,
}: TraceTotals): Record<'turns' | 'toolCalls' | 'toolErrors', number> & Record<string, number> {
  return {
    turns: turns ?? 0,
    toolCalls,
    toolErrors,
    inputTokens: usage?.inputTokens ?? 0,
    outputTokens: usage?.outputTokens ?? 0,
    cacheReadTokens: usage?.cacheReadTokens ?? 0,
    cacheWriteTokens: usage?.cacheWriteTokens ?? 0,
  };
}
