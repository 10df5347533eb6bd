import { type Command, Option } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { withCommands } from '../../output/remedies.js';
import { type Provider, providerSchema } from '#core/agents/config';
import { ConfigurationError, ConflictError } from '#core/errors';
import { formatCount, formatTime, formatUsage, shortId } from '#core/format';
import { commitPatch } from '#formats/git/branch';
import { GitRepository } from '#formats/git/repository';
import { sessionEnding, sessionOutcome } from '#core/sentences/ending';
import { act, type Result } from '../../command.js';
import { limitOption } from '../../options.js';
import { checkLines } from '../../output/checks.js';
import { simulatedMark } from '../../output/experiment.js';
import { patiently, pause } from '../../output/progress.js';
import { diffLines, dim, type Line, note, oneLine, Styled, table } from '../../output/terminal.js';
import { eventLines } from '../../output/trace.js';
import { type Scope, sendHead, withProject, withSyncedProject } from '../../project.js';
import { interrupted } from '../../server/interrupt.js';
import { addMistakes, markedTrace } from './mistakes.js';
import { addTranscripts } from './transcripts.js';
import { addLabel } from '../checks.js';
import { traceOf } from '../trial.js';

interface AskOptions {
  follow?: string;
  provider?: Provider;
  model?: string;
  baseUrl?: string;
  branch?: string;
}

export function addAsk(program: Command): void {
  const ask = program
    .command('ask <prompt>')
    .summary('have the agent do real work under the live harness')
    .description('Run the agent on a copy of HEAD. The result is a patch; your checkout is not touched.')
    .option('--follow <session>', 'go on from an earlier session and its patch')
    .addOption(new Option('--provider <name>', 'another provider').choices(providerSchema.options))
    .option('--model <name>', 'another model')
    .option('--base-url <url>', 'another address for the provider')
    .option('--branch <name>', 'commit the result to this new branch');
  act(ask, (prompt: string, { follow: follows, provider, model, baseUrl, branch }: AskOptions) =>
    withSyncedProject(async (scope, project) => {
      if (project && !follows) await sendHead(scope.api, project);
      const body = { prompt, follows, provider, model, baseUrl };
      const { id } = await ok(
        scope.api.POST('/projects/{name}/sessions', { params: { path: scope.path }, body }),
      );
      const session = await scope.working(id, 1, () => stream(scope, id));
      if (session.error) throw new ConfigurationError(session.error);
      const result = await sessionResult(scope, session, []);
      const taken = branch && session.work?.patchBytes ? (await take(scope, id, branch)).lines : [];
      return {
        ...result,
        lines: [...result.lines, ...taken],
        isNegative: session.work?.stopReason !== 'completed',
      };
    }),
  );

  const group = program.command('session').description('look at real work, and take its result');
  act(
    group
      .command('list [words...]')
      .description('list them, or those whose prompts have these words')
      .addOption(limitOption()),
    (words: string[], { limit }: { limit: number }) =>
      withProject(async ({ api, path }) => {
        const query = { limit, search: words.join(' ').trim() || undefined };
        const page = await ok(api.GET('/projects/{name}/sessions', { params: { path, query } }));
        const rows = page.items.map((item) => [
          shortId(item.id),
          formatTime(item.createdAt),
          sessionOutcome(item).replaceAll('_', ' ') + (item.simulated ? ' [simulated]' : ''),
          oneLine(
            (item.liveId ? `[chat ${shortId(item.liveId)}] ` : '') +
              (item.request?.prompt ?? item.origin?.title ?? ''),
            70,
          ),
        ]);
        return {
          json: page,
          lines:
            rows.length > 0
              ? table(['ID', 'When', 'Status', 'Prompt'], rows)
              : [
                  query.search
                    ? 'No session has all of those words.'
                    : 'No sessions. Start one with `pawl ask PROMPT`, or bring in your own with `pawl session import`.',
                ],
        };
      }),
  );
  act(group.command('show <id>').description('show its trace and patch'), (id: string) =>
    withProject(async (scope) => sessionResult(scope, await sessionOf(scope, id), await traceOf(scope, id))),
  );
  act(
    group.command('take <id> [branch]').description('commit its patch to a new branch'),
    (id: string, branch: string | undefined) => withProject((scope) => take(scope, id, branch)),
  );
  act(group.command('cancel <id>').description('stop it'), (id: string) =>
    withProject(async (scope) => ({
      json: await cancel(scope, id),
      lines: [`Session ${shortId(id)} is cancelled.`],
    })),
  );
  addMistakes(group);
  addLabel(group);
  addTranscripts(group);
}

function sessionOf({ api, path }: Scope, id: string): Promise<Schemas['Session']> {
  return ok(api.GET('/projects/{name}/sessions/{id}', { params: { path: { ...path, id } } }));
}

function cancel({ api, path }: Scope, id: string): Promise<Schemas['Session']> {
  return ok(api.POST('/projects/{name}/sessions/{id}/cancel', { params: { path: { ...path, id } } }));
}

function patchOf({ api, path }: Scope, id: string): Promise<string> {
  return ok(
    api.GET('/projects/{name}/sessions/{id}/patch', { params: { path: { ...path, id } }, parseAs: 'text' }),
  );
}

/** Shows the events as they are stored, until the session ends. Ctrl-C cancels it. */
async function stream(scope: Scope, id: string): Promise<Schemas['Session']> {
  const path = { ...scope.path, id };
  let cursor: number | undefined;
  try {
    for (;;) {
      const session = await patiently(() => sessionOf(scope, id));
      const page = await patiently(() =>
        ok(
          scope.api.GET('/projects/{name}/sessions/{id}/events', {
            params: { path, query: { cursor, limit: 1000 } },
          }),
        ),
      );
      note(...page.items.flatMap(({ event }) => eventLines(event)));
      cursor = page.items.at(-1)?.index ?? cursor;
      if (page.next !== null) continue;
      if (session.endedAt) return session;
      await pause();
    }
  } finally {
    if (interrupted.aborted) await cancel(scope, id);
  }
}

async function sessionResult(
  scope: Scope,
  session: Schemas['Session'],
  events: Schemas['TimedEvent'][],
): Promise<Result> {
  const patch = session.work?.patchBytes ? await patchOf(scope, session.id) : '';
  // On the checks in force now, if this token may see them.
  const params = { path: { ...scope.path, id: session.id } };
  const current = (await scope.api.GET('/projects/{name}/sessions/{id}/checks', { params })).data?.items;
  const checks = current?.length ? current : session.checks;
  const { items: incidents } = await ok(
    scope.api.GET('/projects/{name}/sessions/{id}/incidents', { params }),
  );
  const short = shortId(session.id);
  const [outcome, ending] = [sessionOutcome(session), sessionEnding(session)];
  const turns = session.turns === null ? '' : `${formatCount(session.turns, 'turn')}, `;
  const lines: Line[] = [
    ...markedTrace(events, incidents),
    ...(patch ? ['', ...diffLines(patch)] : []),
    ...(session.work?.omittedPaths ?? []).map(
      (file) => new Styled('yellow', `${file} changed too, but is past the patch's size limit.`),
    ),
    ...checkLines(checks),
    '',
    [
      outcome === session.status ? `Session ${short} is ${outcome}` : `Session ${short} stopped short`,
      simulatedMark(session),
      dim(` (${turns}${formatUsage(session.usage)})`),
    ],
    ...(ending ? [withCommands(ending)] : []),
    ...(patch ? [`Take it as a branch: pawl session take ${short}`] : []),
    ...(session.work ? [`Follow it up: pawl ask --follow ${short} PROMPT`] : []),
  ];
  return { json: { ...session, checks, incidents, patch, ...(events.length > 0 && { events }) }, lines };
}

async function take(scope: Scope, given: string, name: string | undefined): Promise<Result> {
  const { id, request, work } = await sessionOf(scope, given);
  if (!request || !work?.patchBytes) throw new ConflictError('That session has no patch to take.');
  const repository = await GitRepository.around(process.cwd());
  if (!repository) throw new ConflictError("Run this in the project's repository.");
  const branch = name ?? `pawl/${shortId(id)}`;
  const message = `${oneLine(request.prompt, 72)}\n\nPawl-Session: ${id}\n`;
  const commit = await commitPatch(repository, {
    parent: request.commit,
    patch: await patchOf(scope, id),
    branch,
    message,
  });
  return {
    json: { branch, commit },
    lines: [`The branch ${branch} holds the work, as commit ${shortId(commit)}.`],
  };
}
