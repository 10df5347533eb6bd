import type { Schemas } from '#api/client/client';
import { withCommands } from './remedies.js';
import { armText, intervalText, type MetricRow, metricRows } from '#core/sentences/metrics';
import { NEXT_STEPS, type NextStep, nextStepOf } from '#core/sentences/next-step';
import {
  armsSentence,
  basisOf,
  effortText,
  isCurrent,
  outcomeOf,
  outcomeSentences,
} from '#core/sentences/outcome';
import { progressOf } from '#core/sentences/progress';
import { formatCount, formatDelta, formatShare, metricLabel, shortId } from '#core/format';
import type { Status } from './progress.js';
import { dim, type Line, type Span, Styled, table } from './terminal.js';

type Experiment = Schemas['Experiment'];

const VERDICT_STYLES: Partial<Record<string, Styled['style']>> = {
  improved: 'green',
  no_harm: 'green',
  regressed: 'red',
  tradeoff: 'yellow',
  no_gain: 'bold',
  no_drop: 'bold',
  inconclusive: 'bold',
};
const FINDINGS: Record<MetricRow['finding'], Span> = {
  better: new Styled('green', 'better'),
  worse: new Styled('red', 'worse'),
  within_tolerance: 'within tolerance',
  undecided: dim('undecided'),
  void: dim('void'),
  superseded: dim('superseded'),
};

export function simulatedMark({ simulated }: { simulated: boolean }): Span {
  return simulated ? new Styled('yellow', ' [simulated]') : '';
}

export function outcomeSpan(experiment: Experiment): Span {
  const outcome = outcomeOf(experiment);
  const style = VERDICT_STYLES[outcome];
  return style ? new Styled(style, outcome) : outcome;
}

export function warningLines(warnings: readonly Schemas['Warning'][]): Line[] {
  return warnings.map(({ message }) => [new Styled('yellow', 'Warning: '), withCommands(message)]);
}

export function deltaText(experiment: Experiment): string {
  const { primary, metrics } = experiment;
  const reading = metrics[primary];
  if (!reading || !isCurrent(experiment)) return '';
  const delta = formatDelta(primary, reading.delta);
  return reading.interval ? `${delta} (${intervalText(primary, reading.interval)})` : delta;
}

export function experimentStatus(experiment: Experiment): Status {
  const { status, trials, primary, metrics, paused, simulated } = experiment;
  const { share, text: progress } = progressOf(experiment);
  const parts = [
    formatCount(trials, 'trial'),
    metrics[primary] && `${metricLabel(primary).toLowerCase()} ${deltaText(experiment)}`,
    paused ? 'paused while frozen' : progress,
    simulated && 'simulated',
  ];
  return { isDone: status !== 'running', share, text: parts.filter(Boolean).join(', ') };
}

export function experimentLines(experiment: Experiment): Line[] {
  const header = ['', 'Baseline', 'Candidate', 'Delta', `${formatShare(experiment.confidence)} interval`, ''];
  const rows = metricRows(experiment).map((row) => [
    row.reading.role === 'primary' ? `${row.label} (primary)` : row.label,
    armText(row, 'baseline'),
    armText(row, 'candidate'),
    row.delta,
    row.interval,
    FINDINGS[row.finding],
  ]);
  const isVerdict = outcomeOf(experiment) in VERDICT_STYLES;
  return [
    [isVerdict ? 'Verdict: ' : 'Status: ', outcomeSpan(experiment), simulatedMark(experiment)],
    ...outcomeSentences(experiment).map(withCommands),
    ...(rows.length > 0 ? ['', ...table(header, rows), ''] : []),
    ...(experiment.purpose === 'validation' || experiment.purpose === 'rules'
      ? []
      : [armsSentence(experiment)]),
    ...basisOf(experiment),
    ...warningLines(experiment.health.warnings),
    dim(`Experiment ${shortId(experiment.id)}: ${effortText(experiment)}.`),
  ];
}

export function nextSteps(experiment: Experiment): string[] {
  const step = nextStepOf(experiment);
  if (!step) return [];
  const { baseline, candidate } = experiment.metrics.objective_success ?? {};
  const isBarren = baseline === 0 && candidate === 0 && step !== 'read_successor' && !experiment.voidReason;
  return [
    ...(isBarren
      ? [`No trial passed in either arm. To see why: pawl trial list --experiment ${shortId(experiment.id)}`]
      : []),
    commandFor(step, experiment),
  ];
}

function commandFor(
  step: NextStep,
  { modification, verdict, maxTrials, supersededById }: Experiment,
): string {
  const sentence = NEXT_STEPS[step];
  const more = `--max-trials ${2 * maxTrials}`;
  if (supersededById) return `Read the later one instead: pawl experiment show ${shortId(supersededById)}`;
  if (!modification)
    return step === 'extend' ? `To go on from these trials, ask again with ${more}.` : sentence;
  const override = verdict === 'tradeoff' ? ' --override --reason "…"' : '';
  const apply = `pawl modification apply ${shortId(modification.id)}${override}`;
  const validate = `pawl modification validate ${shortId(modification.id)}`;
  const commands: Partial<Record<NextStep, string>> = {
    apply: `Apply it: ${apply}`,
    weigh: `If the trade is worth it: ${apply}`,
    simulated: `${sentence}\nIn a simulated project, the next step is: ${apply}`,
    renew: `Its conditions changed meanwhile. Renew it: ${validate}`,
    rerun: `To run the void pairs anew: ${validate}`,
    mend: `Once that is mended: ${validate}`,
    resume: `To go on from these trials: ${validate}`,
    extend: `To go on from these trials: ${validate} ${more}`,
    raise_limit: `Once that limit is raised: ${validate}`,
  };
  return commands[step] ?? sentence;
}
