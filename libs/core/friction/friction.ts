import type { Harness } from '../harness.js';
import { ofKind, slotOf } from '../payloads/payload.js';
import type { Task } from '../task.js';
import { addToTotals, NO_TOTALS, type TraceEvent } from '../trace.js';
import { totalTokens } from '../usage.js';
import { addedLinesOf, check, type Check, type Conduct } from './adherence.js';
import type { Anchor } from './anchors.js';
import { artifactUseOf } from './artifacts.js';
import { type Call, callsOf, isStep } from './calls.js';
import { missingToolOf, repeatedErrors } from './errors.js';
import { avoidablePrompts } from './prompts.js';
import { retracements } from './retracements.js';
import type { Friction } from './signals.js';

export interface FrictionContext {
  harness?: Harness;
  task?: Task;
  diff?: string;
  /** The grader's verdict, where there was one. */
  passed?: boolean;
}

type Signals = Friction['signals'];
type Count = NonNullable<Signals['retracements']>;

function counted(events: number[]): Count {
  return { count: events.length, events };
}

function effortOf(events: readonly TraceEvent[]): Signals {
  const { turns, usage } = events.reduce(addToTotals, NO_TOTALS);
  const where = (holds: (event: TraceEvent) => boolean): number[] =>
    events.flatMap((event, at) => (holds(event) ? [at] : []));
  return {
    ...(turns !== null && { turns_per_task: counted(where(({ type }) => type === 'model_reply')) }),
    ...(usage && {
      tokens_per_task: {
        count: totalTokens(usage),
        events: where((event) => 'usage' in event && event.usage !== null),
      },
    }),
  };
}

function stumblesOf(events: readonly TraceEvent[], calls: readonly Call[], isTask: boolean): Signals {
  // A step that lacks its program is the failure of the tool that made it, and counts once, there.
  const lacking = calls.filter((call) => !isStep(call) && missingToolOf(call) !== undefined);
  return {
    repeated_errors: counted(repeatedErrors(calls)),
    retracements: counted(retracements(events, calls)),
    avoidable_prompts: counted(avoidablePrompts(events, calls, isTask)),
    missing_tool_failures: counted(lacking.map(({ resultAt }) => resultAt)),
  };
}

function checksOf(anchors: readonly Anchor[] | undefined, conduct: Conduct): Check[] {
  return (anchors ?? []).flatMap((anchor) => check(anchor, conduct) ?? []);
}

function countedChecks(checks: readonly Check[]): Count {
  const events = new Set(checks.flatMap(({ at }) => at ?? []));
  return { count: checks.length, events: [...events].toSorted((a, b) => a - b) };
}

/** Counts what a session shows of its own friction. A signal that it can't show is absent. */
export function frictionOf(events: readonly TraceEvent[], context: FrictionContext = {}): Friction {
  const { harness, task, diff, passed } = context;
  const calls = callsOf(events);
  // An agent that only prints gives no sign of its calls, which is not the same as making none.
  const showsCalls = events.some(({ type }) => type === 'model_reply' || type === 'tool_call');
  const signals = { ...effortOf(events), ...(showsCalls && stumblesOf(events, calls, task !== undefined)) };

  const { bySlot, available, loaded, failures } = artifactUseOf(events, calls);
  if (harness || available.length > 0)
    signals.harness_artifacts_available = {
      count: harness?.artifacts.length ?? available.length,
      events: available,
    };
  if (available.length > 0 || (showsCalls && harness?.artifacts.length === 0))
    signals.harness_artifacts_loaded = counted(loaded);
  if (showsCalls || failures.length > 0) signals.harness_activation_failures = counted(failures);

  const conduct = {
    calls: showsCalls ? calls : undefined,
    addedLines: diff === undefined ? undefined : addedLinesOf(diff),
  };
  const checks = checksOf(task?.spec.anchors, conduct);
  for (const procedure of ofKind(harness?.artifacts ?? [], 'cached_procedure')) {
    const own = checksOf(procedure.anchors, conduct);
    checks.push(...own);
    // A procedure is in every request, so only its anchors can tell whether it was of use.
    const slot = slotOf(procedure);
    if (own.length > 0)
      bySlot.set(slot, { errors: bySlot.get(slot)?.errors ?? 0, uses: own.filter(({ met }) => met).length });
  }
  if (checks.length > 0 || (showsCalls && (harness ?? task))) {
    signals.harness_adherence_checks = countedChecks(checks);
    signals.harness_adherence_misses = countedChecks(checks.filter(({ met }) => !met));
  }

  if (passed !== undefined) signals.objective_success = { count: Number(passed), events: [] };
  return { signals, artifacts: Object.fromEntries(bySlot) };
}
