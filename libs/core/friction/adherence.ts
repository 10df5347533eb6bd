import { coveredBy } from '../wildcards.js';
import type { Anchor } from './anchors.js';
import { type Call, endingsOf } from './calls.js';
import { invocationsOf } from './shell.js';

export interface Check {
  met: boolean;
  /** The call that met the anchor, or that came without it. Absent where no one event shows it. */
  at?: number;
}

/** What a session shows. A part that is absent can't be checked. */
export interface Conduct {
  calls?: readonly Call[];
  addedLines?: readonly string[];
}

export function addedLinesOf(diff: string): string[] {
  return diff
    .split('\n')
    .flatMap((line) => (/^\+(?!\+\+ (?:"?b\/|\/dev\/null))/.test(line) ? line.slice(1) : []));
}

function holds(line: string, pattern: string): boolean {
  let from = 0;
  return pattern.split('*').every((part) => {
    const found = line.indexOf(part, from);
    from = found + part.length;
    return found >= 0;
  });
}

function fits(path: string, glob: string): boolean {
  return endingsOf(path).some((ending) => coveredBy([glob], ending));
}

function checkCommand(
  { run, before }: Extract<Anchor, { kind: 'command' }>,
  calls: readonly Call[],
): Check | null {
  const runs = calls.flatMap(({ invocations, at }) => invocations.map(({ words }) => ({ words, at })));
  const first = (command: string): number => {
    const wanted = invocationsOf(command)[0]?.words ?? [command];
    return runs.findIndex(({ words }) => wanted.every((word, place) => words[place] === word));
  };
  const done = first(run);
  if (before === undefined) return { met: done >= 0, at: runs[done]?.at };
  const due = first(before);
  if (due < 0) return null;
  const met = done >= 0 && done < due;
  return { met, at: runs[met ? done : due]?.at };
}

function checkRead(
  { read, edit = '**' }: Extract<Anchor, { kind: 'read_before_edit' }>,
  calls: readonly Call[],
): Check | null {
  const succeeded = calls.filter(({ result }) => !result.isError);
  const due = succeeded.find(({ edits }) => edits.some(({ path }) => fits(path, edit)));
  if (!due) return null;
  const done = succeeded.find(({ reads, at }) => at < due.at && reads.some((path) => fits(path, read)));
  return { met: done !== undefined, at: (done ?? due).at };
}

/** Null where the anchor does not apply to this session, or the session can't show it. */
export function check(anchor: Anchor, { calls, addedLines }: Conduct): Check | null {
  if (anchor.kind === 'diff')
    return addedLines ? { met: addedLines.some((line) => holds(line, anchor.adds)) } : null;
  const ran = calls?.filter(({ result }) => result.failure === undefined);
  if (!ran) return null;
  return anchor.kind === 'command' ? checkCommand(anchor, ran) : checkRead(anchor, ran);
}
