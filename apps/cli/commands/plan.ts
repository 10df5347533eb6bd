import type { Command } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { formatCount, formatDelta, formatShare, formatUsd, METRIC_LABELS } from '#core/format';
import { type StandardMetric, standardMetricSchema } from '#core/gate/metrics';
import { plan } from '#core/gate/planning/plan';
import { findProjectFile, readProjectFile } from '#formats/project-file';
import { policySchema } from '#core/projects/policy';
import { parseRates } from '#formats/rates';
import { readText, shownPath } from '#formats/text-file';
import { forecastBasis } from '#core/sentences/plan';
import { act } from '../command.js';
import { amount, maxUsdOption, metricOption, wholeNumber } from '../options.js';
import { warningLines } from '../output/experiment.js';
import { dim, type Line, table } from '../output/terminal.js';
import { withSyncedProject } from '../project.js';

interface PlanOptions {
  rates?: string;
  runs: number;
  seed?: string;
  metric?: StandardMetric;
  ratio?: number;
  usdPerTrial?: number;
  maxUsd?: number;
}

export function addPlan(program: Command): void {
  const command = program
    .command('plan')
    .summary('see what the gate would decide and spend')
    .description(
      "Simulate the gate on a file of pass rates, or else on the project's past trials. It runs no trial.",
    )
    .option('--rates <csv>', 'with the columns task, baseline and, optionally, candidate')
    .option('--runs <n>', 'simulated experiments for each row', wholeNumber(1, 100_000), 2000)
    .option('--seed <text>', 'for the simulation')
    .addOption(metricOption().choices(standardMetricSchema.options))
    .option(
      '--ratio <n>',
      "with --metric: the candidate's mean over the baseline's, such as 0.7",
      amount(100),
    )
    .option('--usd-per-trial <n>', 'with --rates: what one trial costs', amount(100))
    .addOption(maxUsdOption());

  act(
    command,
    async ({ rates: file, metric: primary, usdPerTrial, runs, seed, ratio, maxUsd }: PlanOptions) => {
      const request = { runs, seed, primary, ratio, maxUsd };
      if (file === undefined) {
        const result = await withSyncedProject(({ api, path }) =>
          ok(api.POST('/projects/{name}/plan', { params: { path }, body: request })),
        );
        const hint = result.pastTrials > 0 ? '' : ' `pawl eval solve all` would measure it.';
        return { json: result, lines: planLines(result, forecastBasis(result) + hint) };
      }
      // Pure arithmetic, so it needs no server, and no project.
      const projectFile = findProjectFile(process.cwd());
      const policy = projectFile ? (await readProjectFile(projectFile)).policy : policySchema.parse({});
      const result = await plan({
        ...request,
        policy: policy.gate,
        maxUsd: maxUsd ?? policy.budgets.validation.usd,
        usdPerTrial,
        rates: parseRates(await readText(file), shownPath(file)),
      });
      const basis = `It assumes ${formatShare(result.baselineRate)} success on ${formatCount(result.tasks, 'task')}, from ${shownPath(file)}.`;
      return { json: result, lines: planLines(result, basis) };
    },
  );
}

function planLines(result: Omit<Schemas['ProjectPlan'], 'pastTrials' | 'pastPasses'>, basis: string): Line[] {
  const effectOf = ({ effect, ratio }: { effect: number; ratio: number | null }): string => {
    const success = `${formatDelta('objective_success', effect)} pts`;
    return ratio === null ? success : `${METRIC_LABELS[result.primary]} x${ratio}, success ${success}`;
  };
  const rows = result.effects.map((row) => [
    effectOf(row),
    formatShare(row.admitted, 1),
    row.meanTrials.toFixed(0),
    String(row.p90Trials),
    row.meanCostUsd === null ? dim('unknown') : formatUsd(row.meanCostUsd),
  ]);
  return [
    `A candidate at ${effectOf(result)} is admitted ${formatShare(result.admitted, 1)} of the time, after ${result.meanTrials.toFixed(0)} trials on average.`,
    '',
    ...table(['True effect', 'Admitted', 'Mean trials', '9 in 10 within', 'Mean cost'], rows),
    '',
    ...(result.budget?.isEnough
      ? [
          `The budget of ${formatUsd(result.budget.usd)} pays for ${formatCount(result.budget.trials, 'trial')}, which is likely to be enough.`,
        ]
      : []),
    ...warningLines(result.warnings),
    dim(`${formatCount(result.runs, 'simulated experiment')} a row. ${basis}`),
  ];
}
