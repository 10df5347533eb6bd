import { mkdir } from 'node:fs/promises';
import { promptWriter } from '#agent/prompt-writer';
import { type BuiltinAgentConfig, builtinAgentSchema, type Provider } from '#core/agents/config';
import { withCommands } from '../output/remedies.js';
import { InvalidInputError } from '#core/errors';
import { formatCount } from '#core/format';
import { parseFields } from '#core/issues';
import type { Meter } from '#core/money/meter';
import { GitRepository } from '#formats/git/repository';
import { mine } from '#formats/mining/mine';
import type { ProjectFile } from '#formats/project-file';
import { admit, type Outcome } from '#formats/task-imports/admit';
import { type Reason, REASONS } from '#formats/task-imports/draft';
import { findCandidates, TASK_FORMATS } from '#formats/task-imports/find';
import { shownPath } from '#formats/text-file';
import type { Result } from '../command.js';
import { dim, type Line, oneLine } from '../output/terminal.js';
import { interrupted } from '../server/interrupt.js';
import { countsOf, miningReport } from './mining-report.js';
import { placeOf, type SourceOptions } from './place.js';
import { withProjectMeter } from './project-meter.js';

const FLAG_HINTS: Partial<Record<Reason, string>> = {
  no_test_command: '; give --test-command',
  setup_fails: '; see --setup',
};
const explain = (reason: Reason): string => REASONS[reason] + (FLAG_HINTS[reason] ?? '');

export interface MineOptions extends SourceOptions {
  from: string;
  maxCommits: number;
  model?: string;
  provider?: Provider;
  baseUrl?: string;
  keepFlagged?: boolean;
}

export interface ImportOptions extends SourceOptions {
  repo?: string;
  check: boolean;
}

export async function mineTasks(options: MineOptions): Promise<Result> {
  const { out, suiteDir, admission, repository, project } = await placeOf(options);
  if (!repository) throw new InvalidInputError('Mining reads commits, and this is no git repository.');
  const head = await repository.commitOf(options.from);
  if (!head)
    throw new InvalidInputError(`${JSON.stringify(options.from)} is not a commit of this repository.`);
  const model = modelOf(options, project?.agent);
  const run = async (meter?: Meter): Promise<Outcome> => {
    const prices = project?.policy.prices ?? {};
    const writer =
      model && (await promptWriter(model, { env: process.env, prices, meter, signal: interrupted }));
    return admit(mine({ ...options, repository, head, suiteDir, writer }), {
      ...admission,
      mayGiveUp: true,
    });
  };
  // A project must have its suite's folder to be registered, and mining may be what first fills it.
  if (model && project) await mkdir(suiteDir, { recursive: true });
  const outcome = await (model && project ? withProjectMeter("To write a mined task's prompt.", run) : run());
  const { lines, nextSteps } = miningReport(outcome, {
    ...options,
    isShallow: !(await repository.rootCommit()),
  });
  return resultOf(outcome, out, 'commit', lines, nextSteps);
}

function modelOf(
  { model, provider, baseUrl }: MineOptions,
  agent?: ProjectFile['agent'],
): BuiltinAgentConfig | undefined {
  if (!model && (provider || baseUrl))
    throw new InvalidInputError('--provider and --base-url go with --model.');
  if (!model) return undefined;
  // One provider's address means nothing to another, and its key must not be sent there.
  const own =
    agent?.kind === 'builtin' && (provider ?? agent.provider) === agent.provider ? agent : undefined;
  const chosen = provider ?? own?.provider ?? (model.startsWith('claude') ? 'anthropic' : undefined);
  if (!chosen) throw new InvalidInputError(`Say who serves ${model}, with --provider.`);
  return parseFields(builtinAgentSchema, {
    ...own,
    kind: 'builtin',
    provider: chosen,
    model,
    ...(baseUrl && { baseUrl }),
  });
}

export async function importTasks(source: string, options: ImportOptions): Promise<Result> {
  const { out, admission, repository } = await placeOf({
    ...options,
    repeat: options.check ? options.repeat : 0,
  });
  const clone = options.repo ? await GitRepository.cloneAt(options.repo) : repository;
  const candidates = findCandidates(source, {
    ...options,
    clone,
    isProjectRepository: clone?.gitDir === repository?.gitDir,
  });
  const outcome = await admit(candidates, admission);
  if (outcome.written.length + outcome.leftOut.length === 0) {
    throw new InvalidInputError(
      `${shownPath(source)} holds no ${TASK_FORMATS.map(({ name, marker }) => `${name} (${marker})`).join(', ')}, skill's evals (evals.json) or SWE-bench row. Rows are read from a JSON or JSON Lines file that you name.`,
    );
  }
  const lines = outcome.leftOut
    .filter(({ reason }) => reason !== 'exists')
    .map(({ id, reason, detail }): Line => {
      const cause = reason.endsWith('_fails') ? detail.split('\n').slice(-3).join(' ') : detail;
      return [`${id} ${explain(reason)}. `, dim(oneLine(withCommands(cause), 300))];
    });
  return resultOf(outcome, out, 'candidate', lines);
}

function resultOf(
  outcome: Outcome,
  out: string,
  noun: string,
  lines: Line[],
  nextSteps: string[] = [],
): Result {
  const { written, leftOut, unchecked, halt } = outcome;
  const reasons = countsOf(outcome);
  const examined = written.length + leftOut.length;
  const existing = reasons.exists ? `; ${reasons.exists} more were there already` : '';
  return {
    json: { folder: out, examined, tasks: written.toSorted(), reasons, leftOut, unchecked, halt, nextSteps },
    lines: [
      ...lines,
      `Wrote ${formatCount(written.length, 'task')} to ${shownPath(out)}, from ${formatCount(examined, noun)}${existing}.`,
      ...unchecked
        .slice(0, 1)
        .flatMap(({ detail }) => [
          `${unchecked.length} of them were not checked, as their images can't be had here. Once they can, run \`pawl eval check\`.`,
          dim(oneLine(detail, 300)),
        ]),
      ...nextSteps,
    ],
    isNegative: written.length === 0 && !reasons.exists,
    isInterrupted: halt?.cause === 'interrupted',
  };
}
