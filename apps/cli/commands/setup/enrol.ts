import { messageOf } from '#core/errors';
import { formatCount } from '#core/format';
import type { LoadedProject } from '#formats/project';
import { bold, canAsk, confirm, type Line, note } from '../../output/terminal.js';
import { register, syncProject, withServer } from '../../project.js';
import type { Connection } from '../../server/connect.js';
import { setFollowing } from '../../transcripts/follow.js';
import { importTranscripts, type Transcripts } from '../../transcripts/import.js';
import { draftChecks } from '../rules/draft.js';
import { listMistakes } from '../sessions/mistakes.js';

// The part of `pawl init` that needs a server.

interface Offer {
  transcripts: Transcripts;
  /** How many of them are the user's own sessions. */
  sessions: number;
  tell: (...lines: Line[]) => void;
}

/**
 * Registers the project now, since by the first command the edit to be tested may already be committed.
 * Then it offers to import the user's sessions. True if they were imported.
 */
export async function enrol(project: LoadedProject, offer: Offer): Promise<boolean> {
  const { name } = project;
  let isRegistered = false;
  return withServer(async (connection) => {
    const { response } = await connection.api.GET('/projects/{name}', { params: { path: { name } } });
    if (response.status === 404) await register(connection.api, project);
    else
      note(
        `A project named ${name} is on record already, and keeps its harness. To start afresh, change the name in pawl.yaml.`,
      );
    isRegistered = true;
    return canAsk() && offer.sessions > 0 && offerImport(connection, project, offer);
  }).catch((error: unknown) => {
    if (isRegistered) throw error;
    note(`The project is not registered yet, and the next command will do that: ${messageOf(error)}`);
    return false;
  });
}

async function offerImport(
  connection: Connection,
  project: LoadedProject,
  { transcripts, sessions, tell }: Offer,
): Promise<boolean> {
  const question = `\nImport your ${formatCount(sessions, 'session')}? They stay on Pawl's server, with secrets redacted.`;
  if (!(await confirm(question))) return false;
  const scope = await syncProject(connection, project);
  await importTranscripts(scope, transcripts);
  if (await confirm('Import new ones too, while `pawl serve` runs?'))
    tell(await setFollowing(project.name, true));
  tell('', bold('What went wrong in them'), ...(await listMistakes(scope, { since: 'all', limit: 3 })).lines);
  tell('', bold('Which rules they kept'), ...(await draftChecks(scope, project.suiteDir, false)).lines);
  return true;
}
