import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { ok } from '#api/client/client';
import { InvalidInputError } from '#core/errors';
import { shortId } from '#core/format';
import { VERSION } from '#core/version';
import { readProjectName, requireProjectFile } from '#formats/project-file';
import { toAtif } from '#formats/transcripts/atif-writer';
import { act, type Result } from '../../command.js';
import { type Scope, withProject } from '../../project.js';
import { traceOf } from '../trial.js';

export function addTranscripts(group: Command): void {
  act(
    group
      .command('import [paths...]')
      .summary("take in this repository's Claude Code and Codex sessions")
      .description(
        "Take in this repository's sessions from Claude Code's and Codex's own folders, or the transcripts at these paths.",
      )
      .option('--headless', 'also take the runs that a script started, such as `claude -p` and `codex exec`')
      .option('--follow', 'have `pawl serve` import new sessions from now on')
      .option('--no-follow', 'stop that, and import nothing'),
    importSessions,
  );
  act(
    group
      .command('export <id>')
      .description('write its trace as ATIF v1.8')
      .option('--out <file>', 'to this new file, and not to standard output'),
    (id: string, { out }: { out?: string }) => withProject((scope) => exportSession(scope, id, out)),
  );
}

async function importSessions(
  paths: string[],
  { headless, follow }: { headless?: boolean; follow?: boolean },
): Promise<Result> {
  const { findTranscripts, importTranscripts } = await import('../../transcripts/import.js');
  const { setFollowing } = await import('../../transcripts/follow.js');
  const importAll = async (): Promise<Result> => {
    const found = await findTranscripts(paths);
    return withProject((scope) => importTranscripts(scope, found, headless));
  };
  if (follow === undefined) return importAll();
  const project = await readProjectName(requireProjectFile(process.cwd()));
  const result = follow ? await importAll() : { json: {}, lines: [] };
  return { ...result, lines: [...result.lines, await setFollowing(project, follow)] };
}

async function exportSession(scope: Scope, prefix: string, out: string | undefined): Promise<Result> {
  const params = { path: { ...scope.path, id: prefix } };
  const { id, origin } = await ok(scope.api.GET('/projects/{name}/sessions/{id}', { params }));
  const agent = origin
    ? {
        name: origin.format === 'atif' ? 'unknown' : origin.format,
        version: origin.agentVersion ?? 'unknown',
        model_name: origin.model,
      }
    : { name: 'pawl', version: VERSION };
  const trajectory = toAtif(id, agent, await traceOf(scope, id));
  if (out === undefined) return { json: trajectory, lines: [JSON.stringify(trajectory, null, 2)] };
  await writeFile(out, `${JSON.stringify(trajectory, null, 2)}\n`, { flag: 'wx' }).catch((error: unknown) => {
    const { code } = error as NodeJS.ErrnoException;
    throw new InvalidInputError(
      code === 'EEXIST' ? `${out} exists; name a new file.` : `Can't write ${out} (${code}).`,
    );
  });
  return { json: { id, file: out }, lines: [`Wrote session ${shortId(id)} to ${out}.`] };
}
