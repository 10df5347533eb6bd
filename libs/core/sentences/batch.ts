import { formatCount, formatUsd } from '../format.js';
import type { CheckFinding } from '../tasks/task-check.js';
import { cancelledText } from './outcome.js';

// Words about a batch, for the terminal and the dashboard alike.

export const TASK_FAULTS: Record<Exclude<CheckFinding, 'ok'>, string> = {
  passes_at_start: 'It passes before any work; make a criterion test what the prompt asks for.',
  solution_fails: 'Its solution fails; mend the solution or the criteria.',
  flaky: 'The same files pass on one run and fail on another; make the grader repeatable.',
  no_solution: 'It has no solution/, so nothing shows that it can be passed.',
  not_run: 'It could not be run.',
};

/** `usd` is for one trial of each task. */
export function estimateText(
  { trials, usd }: { trials: number; usd: number | null },
  repeat: number,
): string {
  const cost =
    usd === null
      ? 'at an unknown cost: no earlier trial of these tasks reported one'
      : `for about ${formatUsd(usd * repeat)}, going by earlier ones`;
  return `${formatCount(trials * repeat, 'trial')}, ${cost}.`;
}

interface BatchFacts {
  status: string;
  error: string | null;
  cancelReason: string | null;
  trials: number;
  planned: number;
}

/** Why it did not score every trial, and what to do. Empty if it did, or still may. */
export function batchEnding({ status, error, cancelReason, trials, planned }: BatchFacts): string[] {
  if (status === 'running' || (status === 'finished' && trials >= planned)) return [];
  const unscored = `${planned - trials} of ${formatCount(planned, 'trial')} went unscored.`;
  if (status === 'finished') return [`${unscored} Each one says why.`];
  return [
    error ?? cancelledText(cancelReason),
    trials > 0
      ? `${unscored} The results so far are kept; a new batch can run the rest.`
      : 'No trial was scored. A new batch can run them.',
  ];
}
