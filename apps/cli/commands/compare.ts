import { type Command, Option } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { type Metric, metricSchema } from '#core/gate/metrics';
import type { Proposal } from '#core/proposal';
import { readModificationFile } from '#formats/modification-file';
import { act, concurrencyOption, wholeNumber } from '../command.js';
import { bold, note, oneLine } from '../output/terminal.js';
import { type Scope, withSyncedProject } from '../project.js';
import { type Effort, experimentResult, runExperiment } from '../runs.js';

export function metricOption(): Option {
  return new Option('--metric <name>', 'the metric to decide on').choices(metricSchema.options);
}

export function maxTrialsOption(): Option {
  return new Option('--max-trials <n>', "in place of the policy's, to extend an experiment").argParser(
    wholeNumber(2, 100_000),
  );
}

export async function readProposal(file: string, metric: Metric | undefined): Promise<Proposal> {
  const proposal = await readModificationFile(file);
  return { ...proposal, metric: metric ?? proposal.metric };
}

export function propose({ api, path }: Scope, proposal: Proposal): Promise<Schemas['Modification']> {
  return ok(api.POST('/projects/{name}/modifications', { params: { path }, body: proposal }));
}

export async function compare(
  scope: Scope,
  proposal: Proposal,
  effort: Effort,
): Promise<Schemas['Experiment']> {
  const modification = await propose(scope, proposal);
  note([
    bold(oneLine(modification.description)),
    ` (modification ${shortId(modification.id)}, layer ${modification.layer})`,
  ]);
  return runExperiment(scope, modification, effort);
}

export function addCompare(program: Command): void {
  const command = program
    .command('compare <file>')
    .summary('find out whether a change makes the agent better')
    .description(
      'Propose a modification and validate it. Exits 0 for `improved`, 1 for another verdict, 2 for an error.',
    )
    .addOption(concurrencyOption())
    .addOption(metricOption())
    .addOption(maxTrialsOption());
  act(command, async (file: string, options: Effort & { metric?: Metric }) => {
    const proposal = await readProposal(file, options.metric);
    return withSyncedProject(async (scope) => experimentResult(await compare(scope, proposal, options)));
  });
}
