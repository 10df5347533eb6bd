import type { Command } from 'commander';
import { ok, type Schemas } from '#api/client/client';
import { InvalidInputError } from '#core/errors';
import { formatCount, shortId } from '#core/format';
import { INCIDENT_LABELS } from '#core/sentences/incident';
import { act, type Result } from '../../command.js';
import { sinceOption, wholeNumber } from '../../options.js';
import { bold, dim, type Line, oneLine, Styled } from '../../output/terminal.js';
import { eventLines } from '../../output/trace.js';
import { type Scope, withProject } from '../../project.js';

export function addMistakes(group: Command): void {
  act(
    group
      .command('flag <id> [note]')
      .description('mark a mistake in it, with a note of what the agent should have done')
      .option(
        '--at <event>',
        'its number in `session show` (default: your last objection)',
        wholeNumber(0, 1e9),
      )
      .option('--note <text>', 'the note, if it is not given as an argument'),
    (id: string, given: string | undefined, { at, note = given }: { at?: number; note?: string }) => {
      if (note === undefined) throw new InvalidInputError('Add a note, such as "Never edit the tests."');
      return withProject(async ({ api, path }) => {
        const request = { params: { path: { ...path, id } }, body: { event: at, note } };
        const flag = await ok(api.POST('/projects/{name}/sessions/{id}/flags', request));
        const lines = [
          `Flagged event ${flag.event}.`,
          `Make a task of it: pawl eval from-session ${shortId(id)}`,
        ];
        return { json: flag, lines };
      });
    },
  );
  act(
    group
      .command('mistakes')
      .description('what recurs in real work, the worst first, with the rules that it breaks')
      .addOption(sinceOption().default('all'))
      .option('--limit <n>', 'how many to show', wholeNumber(1, 1000), 10),
    (query: { since: string; limit: number }) => withProject((scope) => listMistakes(scope, query)),
  );
}

export async function listMistakes(
  { api, path }: Scope,
  query: { since: string; limit: number },
): Promise<Result> {
  const json = await ok(api.GET('/projects/{name}/mistakes', { params: { path, query } }));
  const lines = json.items.flatMap(
    ({ what, signals, count, sessions, tokens, rule, examples }, at): Line[] => [
      [
        bold(`${at + 1}. ${signals.map((signal) => INCIDENT_LABELS[signal]).join(', ')}: `),
        oneLine(what, 100),
      ],
      `   ${formatCount(count, 'time')} in ${formatCount(sessions, 'session')}, ${formatCount(tokens, 'token')}`,
      ...(rule ? [`   Breaks: ${oneLine(rule.text, 100)}`] : []),
      dim(
        `   ${examples
          .slice(0, 3)
          .map(({ sessionId, event }) => `${shortId(sessionId)} at ${event}`)
          .join(', ')}`,
      ),
    ],
  );
  const last =
    json.sessions === 0
      ? 'No sessions. `pawl session import` brings in your own.'
      : lines.length === 0
        ? `Nothing recurs in ${formatCount(json.sessions, 'session')}, and you objected to nothing.`
        : `From ${formatCount(json.sessions, 'session')}. Make a task of one: pawl eval from-session ID`;
  return { json, lines: [...lines, last] };
}

/** A trace with each event's number, and each incident at its place. */
export function markedTrace(events: Schemas['TimedEvent'][], incidents: Schemas['Incident'][]): Line[] {
  const width = String(events.at(-1)?.index).length + 1;
  return events.flatMap(({ index, event }) => {
    const marks = incidents
      .filter((incident) => incident.event === index)
      .map(({ signal, what }) => {
        const detail = signal === 'corrections' || !what ? '' : `: ${oneLine(what, 160)}`;
        return new Styled('yellow', `^ ${INCIDENT_LABELS[signal]}${detail}`);
      });
    return [...eventLines(event), ...marks].map((line, at) => [
      dim((at === 0 ? String(index) : '').padEnd(width)),
      ...[line].flat(),
    ]);
  });
}
