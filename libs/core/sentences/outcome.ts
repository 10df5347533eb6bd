import {
  asSentence,
  formatCount,
  formatShare,
  formatUsage,
  formatUsd,
  metricLabel,
  shortId,
} from '../format.js';
import type { Reading } from '../gate/reading.js';
import type { ArmFigures } from '../trials/arm-figures.js';
import type { Estimate } from '../trials/estimates.js';
import type { TrialEnding } from '../trials/ending.js';
import type { Usage } from '../money/usage.js';
import { ENDING_LABELS } from './ending.js';

// Sentences about an experiment, for the terminal, the reports and the dashboard alike.

/** What these sentences need of an experiment, as the API gives it. */
export interface ExperimentFacts extends Pick<
  Reading,
  'verdict' | 'summary' | 'pairs' | 'restsOn' | 'endings' | 'slotsUsed' | 'health'
> {
  status: string;
  purpose: string;
  paused: boolean;
  error: string | null;
  cancelReason: string | null;
  voidReason: string | null;
  supersededById: string | null;
  tasks: number;
  trials: number;
  sharedTrials: number;
  usage: Usage | null;
  spentUsd: number;
}

/** The one word that stands for it. A verdict that no longer holds is never that word. */
export function outcomeOf({
  verdict,
  purpose,
  paused,
  status,
  voidReason,
  supersededById,
}: ExperimentFacts): string {
  if (supersededById) return 'superseded';
  if (voidReason && status !== 'failed') return 'void';
  if (purpose === 'monitor' && verdict === 'no_gain') return 'no_drop';
  return verdict ?? (paused ? 'paused' : status);
}

/** Whether its findings still stand. */
export function isCurrent({ voidReason, supersededById }: ExperimentFacts): boolean {
  return !voidReason && !supersededById;
}

export function cancelledText(reason: string | null): string {
  return reason ? `It was cancelled: ${asSentence(reason)}` : 'It was cancelled.';
}

function whyStopped({ status, paused, error, cancelReason, voidReason }: ExperimentFacts): string | null {
  if (error) return error;
  if (voidReason) return `This is no longer evidence. ${asSentence(voidReason)}`;
  if (status === 'cancelled') return cancelledText(cancelReason);
  return paused ? 'It waits while the project is frozen, and goes on once that is lifted.' : null;
}

/** Why it stands as it does. One that was stopped short also says how far it had come. */
export function outcomeSentences(experiment: ExperimentFacts): string[] {
  const { summary, error, voidReason, supersededById } = experiment;
  const why = whyStopped(experiment);
  const hasResult = pairsUsed(experiment) > 0 && !(error && voidReason);
  return [
    ...(supersededById ? [`Experiment ${shortId(supersededById)} has taken the place of this one.`] : []),
    ...(why ? [why] : []),
    ...(hasResult || !why ? [isCurrent(experiment) ? summary : `It had read: ${summary}`] : []),
  ];
}

/** The pairs behind every figure. */
export function pairsUsed({ restsOn, pairs, health }: ExperimentFacts): number {
  return restsOn?.pairs ?? pairs - health.missingPairs;
}

/** Why there are more or fewer trials than two for each pair. */
export function trialNotes({ status, trials, sharedTrials, pairs, health }: ExperimentFacts): string[] {
  const spare = status === 'running' || health.missingPairs > 0 ? 0 : trials + sharedTrials - 2 * pairs;
  return [
    ...(spare > 0 ? [`${spare} of them in no counted pair`] : []),
    ...(sharedTrials > 0 ? [`${sharedTrials} more shared from earlier experiments`] : []),
  ];
}

/** Such as `7 pairs; 14 trials run; 1,200 tokens, $0.12`. */
export function effortText(experiment: ExperimentFacts): string {
  return [
    formatCount(pairsUsed(experiment), 'pair'),
    [`${formatCount(experiment.trials, 'trial')} run`, ...trialNotes(experiment)].join(', '),
    formatUsage(usageCharged(experiment)),
  ].join('; ');
}

export function armsSentence({ armNames }: { armNames: { baseline: string; candidate: string } }): string {
  return `Baseline: ${armNames.baseline}. Candidate: ${armNames.candidate}.`;
}

/** The dollars are those that the budgets were charged, which include calls that were cut short. */
export function usageCharged({ usage, spentUsd }: { usage: Usage | null; spentUsd: number }): Usage | null {
  const none = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
  return spentUsd > 0 ? { ...(usage ?? none), costUsd: spentUsd } : usage;
}

/** What a verdict rests on: its pairs and tasks, how each arm's sessions ended, and whether the change was used. */
export function basisOf({
  restsOn,
  endings,
  slotsUsed = [],
  pairs,
  tasks,
  purpose,
  health,
}: ExperimentFacts): string[] {
  if (!restsOn || !endings) return [];
  // Tasks are counted by the main metric, which an agent may not report at all.
  const where = restsOn.tasks > 0 ? `, on ${restsOn.tasks} of ${formatCount(tasks, 'task')}` : '';
  const leftOut = pairs - restsOn.pairs;
  const why = [
    health.missingPairs > 0 && 'for want of a result',
    leftOut > health.missingPairs && 'as the baseline ran earlier',
  ].filter(Boolean);
  const how = restsOn.isSideBySide ? 'run side by side' : 'with baseline trials from earlier experiments';
  const ended = (...arms: ('baseline' | 'candidate')[]): string =>
    (Object.keys(ENDING_LABELS) as TrialEnding[])
      .map((ending) => [ending, arms.reduce((sum, arm) => sum + (endings[arm][ending] ?? 0), 0)] as const)
      .filter(([, count]) => count > 0)
      .toSorted(([a, first], [b, second]) => second - first || a.localeCompare(b))
      .map(([ending, count]) => `${count} ${ENDING_LABELS[ending]}`)
      .join(', ');
  return [
    restsOn.pairs > 0 && `Rests on ${formatCount(restsOn.pairs, 'pair')} ${how}${where}.`,
    leftOut > 0 && `Left out ${why.join(' or ')}: ${leftOut} of ${formatCount(pairs, 'pair')}.`,
    ended('candidate') &&
      // In a test of rules, neither trial of a pair is the baseline.
      (purpose === 'rules'
        ? `Sessions: ${ended('baseline', 'candidate')}.`
        : `Baseline sessions: ${ended('baseline')}. Candidate sessions: ${ended('candidate')}.`),
    ...slotsUsed.map(({ slot, used, sessions }) => {
      const name = slot.replace(/^agent_/, '').replace(/^\w+:/, (kind) => kind.replace(/[:_]/g, ' '));
      if (sessions === 0) return '';
      return used === 0
        ? `The candidate never used the ${name}, so only its description was tested.`
        : `The candidate used the ${name} in ${used} of ${formatCount(sessions, 'session')}.`;
    }),
  ].filter((line): line is string => Boolean(line));
}

export const ARM_FIGURES_NOTE =
  'The 95% intervals describe each arm by itself. Only the verdict compares them.';

function cellOf(estimate: Estimate | null | undefined, format: (value: number) => string): string {
  return estimate
    ? `${format(estimate.mean)} (${format(estimate.low)} to ${format(estimate.high)})`
    : 'unknown';
}

/** Each arm's own figures: a label, then the baseline's and the candidate's figure. */
export function armRows({ baseline, candidate }: Record<'baseline' | 'candidate', ArmFigures>): string[][] {
  const row = (label: string, cell: (arm: ArmFigures) => string): string[] => [
    label,
    cell(baseline),
    cell(candidate),
  ];
  const scores = Object.keys({ ...baseline.scores, ...candidate.scores });
  return [
    ...scores.map((metric) =>
      row(metricLabel(metric), (arm) => cellOf(arm.scores[metric], (share) => formatShare(share, 1))),
    ),
    row('Cost per solved task', (arm) =>
      arm.costPerTrial?.mean && !arm.costPerSolved ? 'none solved' : cellOf(arm.costPerSolved, formatUsd),
    ),
    row('Time per task', (arm) => cellOf(arm.seconds, (seconds) => `${seconds.toFixed(1)} s`)),
  ];
}
