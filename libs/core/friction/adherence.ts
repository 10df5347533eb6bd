import { coveredBy } from '../wildcards.js';
import type { Anchor } from './anchors.js';
import { type Call, endingsOf } from './calls.js';
import { invocationsOf } from './shell.js';

export interface Check {
  met: boolean;
  /** The call that met the anchor, or that came without it. Absent where no one event shows it. */
  at?: number;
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

function begins(command: string): (words: readonly string[]) => boolean {
  const wanted = invocationsOf(command)[0]?.words ?? [command];
  return (words) => wanted.every((word, place) => words[place] === word);
}

/** Follows one anchor through a session. */
export class AnchorWatch {
  private doneAt: number | undefined;
  /** Settled by the first call that the anchor had to precede. */
  private settled: Check | undefined;
  private readonly isDone: (words: readonly string[]) => boolean = () => false;
  private readonly isDue: (words: readonly string[]) => boolean = () => false;

  constructor(private readonly anchor: Anchor) {
    if (anchor.kind !== 'command') return;
    this.isDone = begins(anchor.run);
    if (anchor.before !== undefined) this.isDue = begins(anchor.before);
  }

  add({ invocations, reads, edits, result, at }: Call): void {
    if (this.settled || result.failure !== undefined) return;
    for (const { words } of invocations) {
      if (this.isDue(words)) this.settle(at);
      if (this.isDone(words)) this.doneAt ??= at;
    }
    if (this.anchor.kind !== 'read_before_edit' || result.isError) return;
    const { read, edit = '**' } = this.anchor;
    if (edits.some(({ path }) => fits(path, edit))) this.settle(at);
    if (reads.some((path) => fits(path, read))) this.doneAt ??= at;
  }

  /** Null where the anchor does not apply to this session, or the session can't show it. */
  check(showsCalls: boolean, addedLines: readonly string[] | undefined): Check | null {
    const { anchor, doneAt } = this;
    if (anchor.kind === 'diff')
      return addedLines ? { met: addedLines.some((line) => holds(line, anchor.adds)) } : null;
    const isAlwaysDue = anchor.kind === 'command' && anchor.before === undefined;
    return isAlwaysDue && showsCalls ? { met: doneAt !== undefined, at: doneAt } : (this.settled ?? null);
  }

  private settle(at: number): void {
    this.settled ??= { met: this.doneAt !== undefined, at: this.doneAt ?? at };
  }
}
