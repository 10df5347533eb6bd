import type { TrialEnding } from '../trials/ending.js';

// How a session, a trial or a run of the loop ended, for the terminal and the dashboard alike.

export const ENDING_LABELS: Record<TrialEnding, string> = {
  completed: 'completed',
  agent_error: 'agent error',
  refusal: 'refused by the model',
  turn_limit: 'turn limit',
  time_limit: 'time limit',
  budget_limit: "trial's budget",
  context_limit: 'context limit',
  output_limit: 'output limit',
  memory_limit: 'memory limit',
  process_limit: 'process limit',
  guard_broken: 'guard broken',
  replay_void: 'void replay',
  interrupted: 'interrupted',
  harness_limit: "harness's own limit",
  grader_error: 'grader could not run',
  grader_timeout: 'grader timed out',
};

const TASK_BUDGET = '`budget` in task.yaml';

/** Its cause, and what to do about it. `budget` is where this kind of session's limits on turns and time are set. */
function explain(ending: TrialEnding, budget: string): string | null {
  return {
    completed: null,
    agent_error: 'The agent crashed, or its model failed. The end of the transcript has its last words.',
    refusal: 'The model refused to go on. Reword the prompt, or try another model.',
    turn_limit: `It used all its turns. To allow more, raise ${budget}.`,
    time_limit: `It ran out of time. To allow more, raise ${budget}.`,
    budget_limit:
      'It spent all that one session may. To allow more, raise `policy.budgets.trial` in pawl.yaml.',
    context_limit: "It outgrew the model's context. Split the work, or use a model with a larger one.",
    output_limit: 'It printed more than is allowed. To allow more, raise `policy.limits` in pawl.yaml.',
    memory_limit: 'It ran out of memory. To allow more, raise `policy.limits.memoryMb` in pawl.yaml.',
    process_limit:
      'It started too many processes. To allow more, raise `policy.limits.processes` in pawl.yaml.',
    guard_broken: 'It made a forbidden write that could not be undone. The end of the transcript says which.',
    replay_void: 'A step of the replay did not go as recorded, so it shows nothing. Make the replay anew.',
    interrupted: 'The user stopped it. The next prompt goes on from here.',
    harness_limit: 'It reached a limit that the harness itself sets. To allow more, change that setting.',
    grader_error: "A grader could not run. Read what it printed, and mend the task's criterion or set-up.",
    grader_timeout:
      'A grader ran out of time. Read what it printed, and allow it more in task.yaml if it needs that.',
  }[ending];
}

interface SessionFacts {
  status: string;
  error: string | null;
  work: { stopReason: TrialEnding } | null;
  grade: { stopReason: TrialEnding } | null;
}

/** A session that a limit or an error stopped has finished too, as far as its status goes. */
export function sessionOutcome({ status, work, grade }: SessionFacts): string {
  const stopReason = (work ?? grade)?.stopReason;
  return status === 'finished' && stopReason && stopReason !== 'completed' ? stopReason : status;
}

/** Null for one that completed, or has yet to end. */
export function sessionEnding({ status, error, work, grade }: SessionFacts): string | null {
  if (error) return error;
  if (status === 'cancelled')
    return 'It was cancelled, or its worker was shut down. What it spent is charged.';
  if (work) return explain(work.stopReason, '`policy.ask.budget` in pawl.yaml');
  return grade && explain(grade.stopReason, TASK_BUDGET);
}

interface TrialFacts {
  status: string;
  passed: boolean | null;
  voidReason: string | null;
  ending: TrialEnding | null;
  mode?: string;
}

/** In a check of the suite, a task must fail as it starts. That is no failure of the trial. */
export function trialOutcome({ status, passed, voidReason, mode }: TrialFacts): string {
  if (voidReason) return 'void';
  if (passed === null) return status;
  if (mode === 'start') return passed ? 'passes_too_early' : 'fails_as_it_should';
  return passed ? 'passed' : 'failed';
}

/** Null where its graders say it all, or it has yet to end. */
export function trialEnding({ status, voidReason, ending }: TrialFacts): string | null {
  if (voidReason) return `It is void, and counts for nothing: ${voidReason}`;
  if (status === 'lost')
    return 'No attempt at it could be scored, so it counts for neither a pass nor a failure. Mend what stopped them.';
  if (status === 'cancelled') return 'Its experiment or batch ended before it did, so it was not scored.';
  return ending && explain(ending, TASK_BUDGET);
}

/** The next step after a run of the loop that stopped short. Its last decision gives the cause. */
export function loopEnding({ status }: { status: string }, isFrozen: boolean): string | null {
  if (status !== 'cancelled' && status !== 'failed') return null;
  const step = isFrozen ? 'Once the project is unfrozen, start another' : 'Start another';
  return `The run stopped short, and what it applied stays. ${step}: no finished trial is lost.`;
}
