import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { InvalidInputError, TooLargeError } from '#core/errors';
import { type Candidate, LeftOut, type Reason, type TaskDraft, writeDraft, writeTaskFile } from './draft.js';
import { type Halt, isBroken, Patience } from './patience.js';
import { type Check, KnownFailure, MissingImage, prover } from './prove.js';
import { loadTaskFolder } from '../suite.js';
import { fileError } from '../text-file.js';

/** Where a review puts the tasks that it drops. The suite skips it, and they are not written again. */
export const DROPPED = '_dropped';

export interface Admission {
  out: string;
  /** The project's folder, or the current one where there is no project. */
  projectFolder: string;
  limit: number;
  /** Without it, a task is only read back. */
  check?: Check;
  note: (text: string) => void;
  signal: AbortSignal;
  concurrency: number;
  /** Stops with what it has after a run of candidates whose tests don't work here, or at an interrupt. */
  mayGiveUp?: boolean;
}

export interface Outcome {
  written: string[];
  leftOut: { id: string; reason: Reason; detail: string }[];
  /** Those of the written whose image can't be had here. */
  unchecked: { id: string; detail: string }[];
  halt?: Halt;
}

/** Writes the sound candidates into `out`. A task appears there whole, and never replaces another. */
export async function admit(candidates: AsyncGenerator<Candidate>, admission: Admission): Promise<Outcome> {
  const { out, limit, concurrency, mayGiveUp, note, signal } = admission;
  // The suite skips a folder whose name starts with a dot.
  const staging = await mkdir(out, { recursive: true })
    .then(() => mkdtemp(path.join(out, '.checking-')))
    .catch((error: unknown) => {
      throw fileError(out, error);
    });
  const outcome: Outcome = { written: [], leftOut: [], unchecked: [] };
  const seen = new Set<string>();
  const [patience, prove] = [new Patience(), prover(admission.projectFolder, admission.check)];
  let busy = 0;

  async function consider(candidate: Candidate): Promise<void> {
    const { id } = candidate;
    try {
      if (seen.has(id)) throw new InvalidInputError('An earlier one has the same name; rename one of them.');
      seen.add(id);
      const detail = await place(candidate, path.join(staging, id), prove, admission);
      if (detail) outcome.unchecked.push({ id, detail });
      outcome.written.push(id);
      patience.worked();
      note(`Wrote ${id}.`);
    } catch (error) {
      const isBadInput = error instanceof InvalidInputError || error instanceof TooLargeError;
      if (!(error instanceof LeftOut) && !isBadInput) throw error;
      const reason = error instanceof LeftOut ? error.reason : 'invalid';
      outcome.leftOut.push({ id, reason, detail: error.message });
      if (isBroken(reason)) {
        patience.failed(error.message, error instanceof KnownFailure);
        if (mayGiveUp) outcome.halt = patience.halt;
        note(`Left out ${id}: ${reason}.`);
      }
    }
  }

  async function work(): Promise<void> {
    while (outcome.written.length + busy < limit && !outcome.halt) {
      signal.throwIfAborted();
      busy++;
      const next = await candidates.next();
      if (!next.done) await consider(next.value);
      busy--;
      if (next.done) return;
    }
  }

  const workers = Array.from({ length: concurrency }, () =>
    work().catch(async (error: unknown) => {
      await candidates.return(undefined);
      throw error;
    }),
  );
  await Promise.allSettled(workers);
  await rm(staging, { recursive: true, force: true });
  if (mayGiveUp && signal.aborted) return { ...outcome, halt: { cause: 'interrupted', count: 0 } };
  await Promise.all(workers);
  return outcome;
}

/** Writes the draft and proves it. Where its image can't be had it is tried without, or else stays unchecked, and `unchecked` says why. */
async function written(
  folder: string,
  draft: TaskDraft,
  prove: ReturnType<typeof prover>,
): Promise<{ spec: TaskDraft['spec']; unchecked?: string }> {
  const write = async (one: TaskDraft): Promise<void> => {
    await rm(folder, { recursive: true, force: true });
    await writeDraft(folder, one);
  };
  await write(draft);
  try {
    return { spec: await prove(folder, draft) };
  } catch (error) {
    if (!(error instanceof MissingImage)) throw error;
    if (draft.withoutImage) {
      try {
        return await written(folder, draft.withoutImage, prove);
      } catch (failure) {
        if (!(failure instanceof LeftOut)) throw failure;
        await write(draft);
      }
    }
    return { spec: draft.spec, unchecked: error.message };
  }
}

/** Gives the reason if the task was not checked. */
async function place(
  candidate: Candidate,
  folder: string,
  prove: ReturnType<typeof prover>,
  { out, projectFolder }: Admission,
): Promise<string | undefined> {
  const target = path.join(out, candidate.id);
  const names = [candidate.id, ...(candidate.parts ?? [])];
  if (names.some((name) => existsSync(path.join(out, name)))) throw new LeftOut('exists');
  if (existsSync(path.join(out, DROPPED, candidate.id))) throw new LeftOut('dropped');
  const draft = await candidate.draft();
  try {
    const { spec, unchecked } = await written(folder, draft, prove);
    const { prompt = spec.prompt, doubts = draft.doubts } = (await draft.finalPrompt?.(spec.prompt)) ?? {};
    await writeTaskFile(folder, { ...draft, doubts, spec: { ...spec, prompt } });
    await loadTaskFolder(folder, projectFolder);
    await rename(folder, target).catch((error: unknown) => {
      throw existsSync(target) ? new LeftOut('exists') : error;
    });
    return unchecked;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
