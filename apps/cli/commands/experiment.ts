import type { Command } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { act, type Result } from '../command.js';
import { limitOption, reasonOption } from '../options.js';
import { deltaText, experimentLines, nextSteps, outcomeSpan, warningLines } from '../output/experiment.js';
import { markdownReport, reportOn, saveReport } from '../output/reports.js';
import { type Line, table } from '../output/terminal.js';
import { type Scope, withProject } from '../project.js';

export function experimentTable(experiments: readonly Schemas['Experiment'][]): Line[] {
  return table(
    ['ID', 'Verdict', 'Delta', 'Trials', 'Change'],
    experiments.map((item) => [
      shortId(item.id),
      outcomeSpan(item),
      deltaText(item),
      `${item.trials}${item.simulated ? ' simulated' : ''}`,
      (item.purpose === 'validation' ? '' : `(${item.purpose}) `) + item.description,
    ]),
  );
}

export async function showExperiment(scope: Scope, id: string, markdownFile?: string): Promise<Result> {
  const experiment = await ok(
    scope.api.GET('/projects/{name}/experiments/{id}', { params: { path: { ...scope.path, id } } }),
  );
  if (markdownFile) await saveReport(markdownFile, markdownReport([await reportOn(scope, experiment)]));
  return {
    json: experiment,
    lines: [...experimentLines(experiment), ...warningLines(experiment.warnings), ...nextSteps(experiment)],
  };
}

export function addExperiment(program: Command): void {
  const group = program.command('experiment').description('look at experiments, or cancel one');

  act(
    group.command('list').description('list them').addOption(limitOption()),
    ({ limit }: { limit: number }) =>
      withProject(async ({ api, path }) => {
        const page = await ok(
          api.GET('/projects/{name}/experiments', { params: { path, query: { limit } } }),
        );
        return {
          json: page,
          lines:
            page.items.length > 0
              ? experimentTable(page.items)
              : ['No experiments. Start one with `pawl compare FILE`.'],
        };
      }),
  );
  act(
    group
      .command('show <id>')
      .description('show its deltas and verdict')
      .option('--markdown <file>', 'also write a report in Markdown'),
    (id: string, { markdown }: { markdown?: string }) =>
      withProject((scope) => showExperiment(scope, id, markdown)),
  );
  act(
    group
      .command('cancel <id>')
      .description('stop it; validating again goes on from its pairs')
      .addOption(reasonOption()),
    (id: string, { reason }: { reason?: string }) =>
      withProject(async ({ api, path }) => {
        const experiment = await ok(
          api.POST('/projects/{name}/experiments/{id}/cancel', {
            params: { path: { ...path, id } },
            body: { reason },
          }),
        );
        return {
          json: experiment,
          lines: [`Experiment ${shortId(experiment.id)} is cancelled.`, ...nextSteps(experiment)],
        };
      }),
  );
}
