import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ok, type Schemas } from '#api/client/client';
import { InvalidInputError } from '#core/errors';
import type { Scope } from '../project.js';
import { plotLines } from './arms.js';
import { withCommands } from './remedies.js';
import { nextSteps } from './experiment.js';
import { armText, metricRows } from '#core/sentences/metrics';
import {
  ARM_FIGURES_NOTE,
  armRows,
  armsSentence,
  basisOf,
  effortText,
  outcomeOf,
  outcomeSentences,
} from '#core/sentences/outcome';
import { formatShare, visible } from '#core/format';
import { isFavourable } from '#core/harness/lifecycle';
import { escapeMarkdown, fenced, markdownTable } from '#core/markdown';

type Experiment = Schemas['Experiment'];

/** An experiment, and the diff of the harness that it tried. */
export interface Reported {
  experiment: Experiment;
  diff: string;
  /** Where the arms' own figures are part of the answer. */
  arms?: Schemas['Arms'];
}

export const NO_CHANGES = "None of the agent's files has changed, so there is nothing to compare.";
/** Keeps a report within what a comment on a pull request may hold. */
const MAX_DIFF_LENGTH = 10_000;

export async function reportOn({ api, path }: Scope, experiment: Experiment): Promise<Reported> {
  const params = { path: { ...path, id: experiment.id } };
  const { diff } = await ok(api.GET('/projects/{name}/experiments/{id}/diff', { params }));
  return { experiment, diff };
}

function headlineOf(experiment: Experiment): string {
  return `${outcomeOf(experiment)}${experiment.simulated ? ' (simulated)' : ''}`;
}

function rowsOf(experiment: Experiment): string[][] {
  return metricRows(experiment).map((row) => [
    row.label,
    armText(row, 'baseline'),
    armText(row, 'candidate'),
    row.delta,
    row.interval,
    row.finding.replace('_', ' '),
  ]);
}

function headerOf({ confidence }: Experiment): string[] {
  return ['Metric', 'Baseline', 'Candidate', 'Delta', `${formatShare(confidence)} interval`, 'Finding'];
}

export function effortOf(experiment: Experiment): string {
  return [armsSentence(experiment), ...basisOf(experiment), `${effortText(experiment)}.`].join(' ');
}

function warningsOf({ warnings, health }: Experiment): string[] {
  return [
    ...new Set([...warnings, ...health.warnings].map(({ message }) => `Warning: ${withCommands(message)}`)),
  ];
}

export function markdownReport(comparisons: readonly Reported[]): string {
  const sections = comparisons.flatMap(({ experiment, diff, arms }) => {
    const { description, error, armNames } = experiment;
    const plot = arms ? plotLines(arms) : [];
    const rows = rowsOf(experiment);
    const shown = diff.length > MAX_DIFF_LENGTH ? `${diff.slice(0, MAX_DIFF_LENGTH)}\n…` : diff;
    return [
      `### ${escapeMarkdown(`${description}: ${headlineOf(experiment)}`)}`,
      ...outcomeSentences(experiment).map((text) =>
        text === error ? fenced(withCommands(text)) : escapeMarkdown(text),
      ),
      ...(rows.length > 0 ? [markdownTable(headerOf(experiment), rows)] : []),
      ...(arms
        ? [markdownTable(['', armNames.baseline, armNames.candidate], armRows(arms)), ARM_FIGURES_NOTE]
        : []),
      ...(plot.length > 0 ? [fenced(plot.join('\n'))] : []),
      ...[...warningsOf(experiment), effortOf(experiment), ...nextSteps(experiment)].map(escapeMarkdown),
      ...(diff ? [`<details><summary>The change</summary>\n\n${fenced(shown, 'diff')}\n\n</details>`] : []),
    ];
  });
  return `${['## Pawl', ...(sections.length > 0 ? sections : [NO_CHANGES])].join('\n\n')}\n`;
}

/** For text and attributes alike. `visible` has spelled out the controls that XML forbids. */
function escapeXml(text: string): string {
  return visible(text)
    .replace(/[\p{Surrogate}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[<>&"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** As the exit code has it: any verdict but `improved` and `no_harm` is a failure, and no verdict is an error. */
function faultOf({ status, verdict }: Experiment): 'error' | 'failure' | undefined {
  if (status !== 'finished') return 'error';
  return isFavourable(verdict) ? undefined : 'failure';
}

export function junitReport(comparisons: readonly Reported[]): string {
  const cases = comparisons.flatMap(({ experiment }) => {
    const { description, simulated } = experiment;
    const why = withCommands(outcomeSentences(experiment).join('\n'));
    const fault = faultOf(experiment);
    const table = [headerOf(experiment), ...rowsOf(experiment)].map((row) => row.join('\t'));
    const output = [headlineOf(experiment), why, ...table, ...warningsOf(experiment), effortOf(experiment)];
    const name = `${description}${simulated ? ' (simulated)' : ''}`;
    return [
      `    <testcase classname="pawl" name="${escapeXml(name)}">`,
      ...(fault ? [`      <${fault} message="${headlineOf(experiment)}">${escapeXml(why)}</${fault}>`] : []),
      `      <system-out>${escapeXml(output.join('\n'))}</system-out>`,
      '    </testcase>',
    ];
  });
  const count = (fault: string): number =>
    comparisons.filter(({ experiment }) => faultOf(experiment) === fault).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    `  <testsuite name="pawl compare" tests="${comparisons.length}" failures="${count('failure')}" errors="${count('error')}">`,
    ...cases,
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n');
}

export async function saveReport(file: string | undefined, text: string): Promise<void> {
  if (file === undefined) return;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text);
  } catch (error) {
    throw new InvalidInputError(
      `Can't write ${file} (${(error as NodeJS.ErrnoException).code}). The verdict is kept: run the command again with another path.`,
    );
  }
}
