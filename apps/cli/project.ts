import { type Api, ok, type Schemas } from '#api/client/client';
import { describeAgent } from '#core/agents/config';
import { ConflictError, InvalidInputError } from '#core/errors';
import { advise } from '#core/remedies';
import { filesForAgent } from '#formats/git/commit-files';
import { LocalBlobs } from '#formats/local-blobs';
import { type LoadedProject, loadProject, proposalsOf } from '#formats/project';
import { readProjectName, requireProjectFile } from '#formats/project-file';
import { findYaml } from '#formats/yaml-file';
import { note } from './output/terminal.js';
import { connect, type Connection } from './server/connect.js';
import { listenForInterrupts } from './server/interrupt.js';
import { uploadBlobs } from './upload.js';

/** A connection, and the project that a command acts on. */
export interface Scope extends Connection {
  /** The parameters that name the project in a path. */
  path: { name: string };
}

export async function withServer<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
  listenForInterrupts();
  const connection = await connect(process.env);
  try {
    return await work(connection);
  } finally {
    await connection.close();
  }
}

export function loadCurrentProject(): Promise<LoadedProject> {
  return loadProject(requireProjectFile(process.cwd()));
}

/** For a command whose result depends on pawl.yaml and the suite: they are read, and put in force, first. */
export async function withSyncedProject<T>(
  work: (scope: Scope, project: LoadedProject | undefined) => Promise<T>,
): Promise<T> {
  if (process.env.PAWL_PROJECT) return withProject((scope) => work(scope, undefined));
  const project = await loadCurrentProject();
  return withServer(async (connection) => work(await syncProject(connection, project), project));
}

/** Only an operator changes what is in force. The others act on the project as the server has it. */
export async function syncProject(connection: Connection, project: LoadedProject): Promise<Scope> {
  if ((await ok(connection.api.GET('/me'))).role === 'operator') {
    const { assumedPrice } = await register(connection.api, project);
    if (assumedPrice) note(assumedPrice);
  }
  return { ...connection, path: { name: project.name } };
}

/** For a command that needs only the project's name, and so works whatever state the suite is in. */
export async function withProject<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
  const named = process.env.PAWL_PROJECT;
  const path = { name: named || (await readProjectName(requireProjectFile(process.cwd()))) };
  return withServer(async (connection) => {
    const { response } = await connection.api.GET('/projects/{name}', { params: { path } });
    if (response.status === 404 && !named) await register(connection.api, await loadCurrentProject());
    return work({ ...connection, path });
  });
}

export async function register(
  api: Api,
  {
    name,
    registration,
    blobs,
    readInitial,
  }: Pick<LoadedProject, 'name' | 'registration' | 'blobs' | 'readInitial'>,
): Promise<Schemas['Project']> {
  const params = { path: { name } };
  const { data: before } = await api.GET('/projects/{name}', { params });
  const [known, mine] = [before?.checkout, registration.checkout];
  const isAnotherRepository = known?.rootCommit && mine?.rootCommit && known.rootCommit !== mine.rootCommit;
  if (isAnotherRepository && known.path !== mine.path && findYaml(known.path, 'pawl')) {
    throw new ConflictError(
      `The name ${name} belongs to the project in ${known.path}. Give this one another name in pawl.yaml.`,
    );
  }
  const first = before ? undefined : await readInitial?.();
  await uploadBlobs(api, blobs);
  if (first) await uploadBlobs(api, first.blobs);
  const body = { ...registration, ...(first && { initial: proposalsOf(first) }) };
  const after = await ok(api.PUT('/projects/{name}', { params, body }));
  if (before && describeAgent(before.agent) !== describeAgent(after.agent)) {
    const { notice } = await ok(api.GET('/projects/{name}/harness/stale-evidence', { params }));
    note(notice ?? `The agent is now ${describeAgent(after.agent)}. ${advise('test_against_none')}`);
  }
  return after;
}

/** Gives the server the files of HEAD, for real work to start from. */
export async function sendHead(api: Api, { name, repository, suiteDir }: LoadedProject): Promise<void> {
  const commit = await repository?.commitOf('HEAD');
  if (!repository || !commit)
    throw new InvalidInputError(
      'Real work starts from HEAD, and there is none here. Commit your files first.',
    );
  const params = { path: { name } };
  const blobs = new LocalBlobs(repository);
  const workspace = await blobs.addGitFiles(await filesForAgent(repository, commit, suiteDir), commit);
  await uploadBlobs(api, blobs);
  await ok(api.PUT('/projects/{name}/head', { params, body: { commit, workspace } }));
}
