import { ok, type Schemas } from '#api/client/client';
import { formatCount, formatShare, formatUsd, shortId } from '#core/format';
import { isFavourable } from '#core/harness/lifecycle';
import { outcomeSentences } from '#core/sentences/outcome';
import { type Candidate, namedCandidate } from '#formats/candidates/candidate';
import type { Result } from '../../command.js';
import { liveCheckout } from '../../live-harness.js';
import { deltaText, nextSteps, outcomeSpan, simulatedMark, warningLines } from '../../output/experiment.js';
import { follow, type Status } from '../../output/progress.js';
import { withCommands } from '../../output/remedies.js';
import { dim, note, table } from '../../output/terminal.js';
import type { Scope } from '../../project.js';
import { type CompareOptions, enter } from './arms.js';

type Race = Schemas['Race'];

function total(experiments: Race['experiments'], field: 'trials' | 'spentUsd'): number {
  return experiments.reduce((sum, experiment) => sum + experiment[field], 0);
}

function statusOf({ experiments }: Race): Status {
  const running = experiments.filter(({ status }) => status === 'running').length;
  return {
    isDone: running === 0,
    share: 1 - running / experiments.length,
    text: `${formatCount(total(experiments, 'trials'), 'trial')}, ${running} of ${formatCount(experiments.length, 'candidate')} still running`,
  };
}

export async function race(scope: Scope, paths: readonly string[], options: CompareOptions): Promise<Race> {
  const { api, path } = scope;
  const checkout = await liveCheckout(scope, paths);
  const candidates: Candidate[] = [];
  for (const one of paths) candidates.push(await namedCandidate([one], checkout, note));
  const modificationIds: string[] = [];
  for (const candidate of candidates) modificationIds.push((await enter(scope, candidate, options)).id);

  const { concurrency, maxTrials, maxUsd } = options;
  const body = { modificationIds, concurrency, maxTrials, maxUsd };
  const { id, experiments } = await ok(api.POST('/projects/{name}/races', { params: { path }, body }));
  const warnings = new Map(
    experiments.flatMap((one) => one.warnings).map((warning) => [warning.message, warning]),
  );
  note(...warningLines([...warnings.values()]));
  const read = (): Promise<Race> =>
    ok(api.GET('/projects/{name}/races/{id}', { params: { path: { ...path, id } } }));
  // Each experiment needs a worker for as long as the race is followed.
  const followWithWorkers = experiments.reduce(
    (inner, experiment) => () => scope.working(experiment.id, experiment.concurrency, inner),
    () => follow(scope, read, statusOf),
  );
  return followWithWorkers();
}

export function raceResult(raced: Race): Result {
  const { experiments } = raced;
  const [best] = experiments;
  const admitted = experiments.filter(({ verdict }) => isFavourable(verdict)).length;
  const rows = experiments.map((one, at) => [
    String(at + 1),
    one.description,
    outcomeSpan(one),
    deltaText(one),
    String(one.trials),
    shortId(one.modification?.id ?? one.id),
  ]);
  const usd = total(experiments, 'spentUsd');
  return {
    json: raced,
    lines: [
      [
        `${admitted} of ${formatCount(experiments.length, 'candidate')} admitted.`,
        simulatedMark({ simulated: experiments.some((one) => one.simulated) }),
      ],
      '',
      ...table(['', 'Candidate', 'Verdict', 'Delta', 'Trials', 'ID'], rows),
      '',
      ...experiments
        .filter(({ status }) => status !== 'finished')
        .map((one) => `${one.description}: ${withCommands(outcomeSentences(one).join(' '))}`),
      ...(admitted > 1
        ? ['Each was tested against the baseline, so their order among themselves is an estimate.']
        : []),
      dim(
        `${formatCount(total(experiments, 'trials'), 'trial')}${usd ? `, ${formatUsd(usd)}` : ''}. Each had to reach an alpha of ${formatShare(best?.alpha ?? 0, 1)} or less.`,
      ),
      ...(best ? nextSteps(best) : []),
    ],
    isNegative: admitted === 0,
    isError: experiments.some(({ status }) => status !== 'finished'),
  };
}
