import { type Command, Option } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { InvalidInputError } from '#core/errors';
import {
  type Candidate,
  checkDeclared,
  leftOutOf,
  namedCandidate,
  wholeCandidate,
} from '#formats/candidates/candidate';
import type { LoadedProject } from '#formats/project';
import { act, type Result } from '../../command.js';
import { liveCheckout } from '../../live-harness.js';
import { concurrencyOption, goalOption, maxTrialsOption, maxUsdOption, metricOption } from '../../options.js';
import { armLines } from '../../output/arms.js';
import {
  junitReport,
  markdownReport,
  NO_CHANGES,
  type Reported,
  reportOn,
  saveReport,
} from '../../output/reports.js';
import { note } from '../../output/terminal.js';
import { type Scope, withSyncedProject } from '../../project.js';
import { experimentResult } from '../../runs.js';
import { compareAgainst } from './against.js';
import { compareArms, type CompareOptions, namesOtherArm, validate } from './arms.js';
import { race, raceResult } from './race.js';

export function addCompare(program: Command): void {
  const command = program
    .command('compare')
    .argument(
      '[paths...]',
      "the agent's files or folders, or a modification as YAML or JSON; by default all that differs",
    )
    .summary('find out whether a change makes the agent better')
    .description(
      'Try a change against the live harness. Exits 0 for `improved` or `no_harm`, 1 for another verdict, 2 for an error.',
    )
    .option('--against <revision>', "take the baseline from that revision's files, and ask for no harm")
    .addOption(
      new Option('--baseline <none>', 'compare with no harness at all')
        .choices(['none'])
        .conflicts('against'),
    )
    .option('--model <name>', 'give the candidate another model')
    .option('--effort <level>', 'give the candidate another reasoning effort')
    .option('--agent <file>', 'give the candidate the agent in this file, which has the keys of `agent:`')
    .addOption(
      new Option('--each', 'race the paths, each as a candidate of its own').conflicts([
        'against',
        'baseline',
        'model',
        'effort',
        'agent',
      ]),
    )
    .option('--approve', "let a pull request's hooks, settings and MCP servers run")
    .option('--markdown <file>', 'also write a report in Markdown')
    .option('--junit <file>', 'also write a report as JUnit XML')
    .addOption(concurrencyOption())
    .addOption(metricOption())
    .addOption(goalOption())
    .addOption(maxTrialsOption())
    .addOption(maxUsdOption());
  act(command, async (paths: string[], options: CompareOptions) => {
    if (options.each && paths.length < 2) throw new InvalidInputError('--each needs two paths or more.');
    await checkDeclared(paths);
    return withSyncedProject((scope, project) => compare(scope, project, paths, options));
  });
}

async function liveCandidate(scope: Scope, paths: readonly string[]): Promise<Candidate> {
  const checkout = await liveCheckout(scope, paths);
  if (paths.length > 0) {
    const candidate = await namedCandidate(paths, checkout, note);
    if (!candidate.isDeclared) note(...(await leftOutOf(candidate, checkout)));
    return candidate;
  }
  checkout.refuseIfUnreadable();
  note(...checkout.harness.skipped.map(({ reason }) => `Left out of both arms: ${reason}`));
  const candidate = await wholeCandidate(checkout);
  if (candidate) return candidate;
  throw new InvalidInputError(
    "The agent's files here are the same as the live harness. Edit one, name what to try, or give --against REVISION.",
  );
}

async function runOne(
  scope: Scope,
  project: LoadedProject | undefined,
  paths: readonly string[],
  options: CompareOptions,
): Promise<Schemas['Experiment'] | undefined> {
  if (options.against !== undefined) return compareAgainst(scope, project, options.against, paths, options);
  if (!namesOtherArm(options)) return validate(scope, await liveCandidate(scope, paths), options);
  const candidate = paths.length > 0 ? await liveCandidate(scope, paths) : undefined;
  return compareArms(scope, project, { candidate }, options);
}

async function compare(
  scope: Scope,
  project: LoadedProject | undefined,
  paths: readonly string[],
  options: CompareOptions,
): Promise<Result> {
  const raced = options.each ? await race(scope, paths, options) : undefined;
  const experiment = raced ? undefined : await runOne(scope, project, paths, options);
  const reports: Reported[] = [];
  for (const one of raced?.experiments ?? (experiment ? [experiment] : []))
    reports.push(await reportOn(scope, one));
  const [report] = reports;
  if (report && namesOtherArm(options)) {
    const params = { path: { ...scope.path, id: report.experiment.id } };
    report.arms = await ok(scope.api.GET('/projects/{name}/experiments/{id}/arms', { params }));
  }
  await saveReport(options.markdown, markdownReport(reports));
  await saveReport(options.junit, junitReport(reports));

  if (raced) return raceResult(raced);
  if (!report) return { json: { experiments: [] }, lines: [NO_CHANGES] };
  const { arms } = report;
  const result = experimentResult(report.experiment);
  const isList = options.against !== undefined && paths.length === 0;
  return {
    ...result,
    json: { ...report.experiment, arms, ...(isList && { experiments: [report.experiment] }) },
    lines: [...result.lines, ...(arms ? armLines(report.experiment, arms) : [])],
  };
}
