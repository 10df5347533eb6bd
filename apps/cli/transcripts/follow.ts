import { existsSync } from 'node:fs';
import { mkdir, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '#core/digest';
import { messageOf } from '#core/errors';
import { TranscriptFinder } from '#formats/transcripts/find';
import { scrubber } from '#formats/transcripts/scrub';
import { note } from '../output/terminal.js';
import type { Scope } from '../project.js';
import { homePath, openHome } from '../server/home.js';
import { interrupted } from '../server/interrupt.js';
import { whyNotOwn, worktreesAround } from './import.js';
import { uploadTranscript } from './upload.js';

const EVERY_MS = 60_000;
/** What a transcript gains after an import is a session of its own, so one that is still in use is left for later. */
const QUIET_MS = 15 * 60_000;

/** The choice is kept in the data folder and not in pawl.yaml, where a teammate's commit could make it. */
function markerOf(home: string, project: string): string {
  return path.join(home, 'followed', sha256(project));
}

export async function setFollowing(project: string, isWanted: boolean): Promise<string> {
  const marker = markerOf(await openHome(process.env), project);
  await mkdir(path.dirname(marker), { recursive: true });
  await (isWanted ? writeFile(marker, `${project}\n`) : rm(marker, { force: true }));
  return isWanted
    ? 'While `pawl serve` runs here, it imports each new session once it has been quiet for 15 minutes.'
    : '`pawl serve` no longer imports sessions.';
}

/** Gives a function that imports the quiet sessions of the repository around `folder` that it has not imported yet. */
export function catchUpWith(
  scope: Pick<Scope, 'api' | 'path'>,
  folder: string,
  env: NodeJS.ProcessEnv,
): () => Promise<void> {
  const finder = new TranscriptFinder();
  const scrub = scrubber(env);
  const taken = new Map<string, number>();
  return async () => {
    const roots = await worktreesAround(folder);
    for (const found of await finder.savedIn(roots, env)) {
      const changedAt = (await stat(found.file).catch(() => undefined))?.mtimeMs ?? Infinity;
      if (whyNotOwn(found) || taken.get(found.file) === changedAt || changedAt > Date.now() - QUIET_MS)
        continue;
      // Before the upload, so that one bad file does not hold up the others at every round.
      taken.set(found.file, changedAt);
      await uploadTranscript(scope, found, { scrub, roots });
    }
  };
}

/** Keeps up with a repository's sessions until a signal arrives, whenever the user has opted in. */
export async function followSessions(scope: Pick<Scope, 'api' | 'path'>, folder: string): Promise<void> {
  const catchUp = catchUpWith(scope, folder, process.env);
  while (!interrupted.aborted) {
    if (existsSync(markerOf(homePath(process.env), scope.path.name)))
      await catchUp().catch(
        (error: unknown) => interrupted.aborted || note(`A session was not imported. ${messageOf(error)}`),
      );
    await sleep(EVERY_MS, undefined, { signal: interrupted }).catch(() => undefined);
  }
}
