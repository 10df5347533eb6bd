import { sha256 } from '../digest.js';
import type { TraceEvent } from '../trace.js';
import { type Call, type Edit, endingsOf, isStep } from './calls.js';
import { steadyOutput } from './errors.js';
import { filesReverted } from './shell.js';

/** What has been done to each file, to tell when it is undone. */
class EditHistory {
  private readonly replacements = new Set<string>();
  private readonly versions = new Set<string>();
  /** By path: its version, while nothing has touched it since. */
  private readonly latest = new Map<string, string>();
  /** By each ending of an edited path: that path. */
  private readonly edited = new Map<string, string>();

  /** Whether the edit takes back an earlier one, or has to make one again that was lost. */
  add({ path, before, after }: Edit): boolean {
    for (const ending of endingsOf(path)) this.edited.set(ending, path);
    const keyOf = (...texts: string[]): string => sha256(JSON.stringify([path, ...texts]));
    const previous = this.latest.get(path);
    this.latest.delete(path);
    if (after === undefined) return false;
    if (before === undefined) {
      const version = keyOf(after);
      const isReturn = version !== previous && this.versions.has(version);
      this.versions.add(version);
      this.latest.set(path, version);
      return isReturn;
    }
    // The same line may well be added to, or taken from, two places.
    const isRemade = after !== '' && !after.includes(before) && this.replacements.has(keyOf(before, after));
    const isUndone = this.replacements.delete(keyOf(after, before));
    this.replacements.add(keyOf(before, after));
    return isUndone || isRemade;
  }

  /** Whether an edit was thrown away. */
  revert(path: string): boolean {
    const edited = this.edited.get(path);
    const hadEdits = path === '.' ? this.edited.size > 0 : edited !== undefined;
    if (path === '.') this.edited.clear();
    for (const ending of edited ? endingsOf(edited) : []) this.edited.delete(ending);
    return hadEdits;
  }

  commit(): void {
    this.edited.clear();
  }
}

function undoneEdits(calls: readonly Call[]): number[] {
  const history = new EditHistory();
  return calls
    .filter(({ result }) => !result.isError)
    .flatMap(({ edits, invocations, at }) => {
      const undone = edits.map((edit) => history.add(edit));
      for (const invocation of invocations) {
        undone.push(...filesReverted(invocation).map((path) => history.revert(path)));
        if (invocation.words[0] === 'git' && invocation.words[1] === 'commit') history.commit();
      }
      return undone.includes(true) ? [at] : [];
    });
}

/** Not the input as a whole for a command, whose description and timeout vary freely. */
function identityOf({ call, kind, subject }: Call): string {
  const what = kind === 'command' ? subject.trim() : [call.tool, call.input];
  return sha256(JSON.stringify([call.parentCallId, what]));
}

/** The same call by the same agent with the same result, and nothing between that could have changed it. */
function idleRepeats(events: readonly TraceEvent[], calls: readonly Call[]): number[] {
  const byResult = new Map(calls.filter((call) => !isStep(call)).map((call) => [call.resultAt, call]));
  const outputs = new Map<string, string>();
  return events.flatMap((event, at) => {
    // A user may have changed anything, and an agent whose transcript was summarised has to look again.
    if (event.type === 'prompt' || event.type === 'compaction') outputs.clear();
    const call = byResult.get(at);
    if (!call) return [];
    const { kind, result, mayChange } = call;
    const identity = identityOf(call);
    const earlier = outputs.get(identity);
    const isRepeat =
      earlier !== undefined &&
      !['wait', 'plan', 'ask'].includes(kind) &&
      (earlier === result.output || steadyOutput(earlier) === steadyOutput(result.output));
    const didNothing = result.failure !== undefined || (kind === 'edit' && result.isError);
    if (mayChange && !didNothing) outputs.clear();
    outputs.set(identity, result.output);
    return isRepeat ? [call.at] : [];
  });
}

export function retracements(events: readonly TraceEvent[], calls: readonly Call[]): number[] {
  return [...new Set([...undoneEdits(calls), ...idleRepeats(events, calls)])].toSorted((a, b) => a - b);
}
