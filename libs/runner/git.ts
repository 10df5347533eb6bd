import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { ConfigurationError } from '#core/errors';
import { searchPath } from '#sandbox/host';
import type { BytePath, FileContent } from './worktree.js';

export const IDENTITY = { name: 'Agent', email: 'agent@pawl.invalid' };

const MODES = { file: '100644', executable: '100755', symlink: '120000' };
const COMMAND_NOT_FOUND = 127;

/** One pack and no fsync: these repositories are copied often and can always be made again. */
export const FAST_IMPORT =
  'git -c core.fsync=none -c fastimport.unpackLimit=0 -c pack.compression=1 fast-import --quiet --done';

export class GitError extends Error {}

export interface GitScript {
  /** A repository that Pawl made and that no confined process has written to. */
  gitDir: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  input?: Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;
  signal: AbortSignal;
}

/** Runs git commands on the host in one spawn, with none of the machine's or the user's configuration. */
export async function runGit(
  script: string,
  { gitDir, cwd, env, input = [], signal }: GitScript,
): Promise<Buffer> {
  signal.throwIfAborted();
  const child = spawn('/bin/sh', ['-ec', script], {
    cwd,
    env: {
      PATH: searchPath(env).join(':'),
      GIT_DIR: gitDir,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
    },
    detached: true,
  });
  const [output, errors]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on('data', (chunk: Buffer) => output.push(chunk));
  child.stderr.on('data', (chunk: Buffer) => errors.push(chunk));
  const kill = (): void => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
      process.kill(-child.pid, 'SIGKILL');
  };
  signal.addEventListener('abort', kill);
  try {
    const feeding = pipeline(input, child.stdin).then(
      () => undefined,
      (error: NodeJS.ErrnoException) => error,
    );
    const [[code], inputError] = await Promise.all([once(child, 'close'), feeding]);
    signal.throwIfAborted();
    if (code === COMMAND_NOT_FOUND)
      throw new ConfigurationError("git is not on the worker's PATH. Install git.");
    if (code === 0) return Buffer.concat(output);
    if (inputError && !['EPIPE', 'ERR_STREAM_PREMATURE_CLOSE'].includes(inputError.code ?? ''))
      throw inputError;
    throw new GitError(`git failed: ${Buffer.concat(errors).toString().trim()}`);
  } finally {
    signal.removeEventListener('abort', kill);
  }
}

/** The least that git takes for a repository. */
export async function initRepository(gitDir: string): Promise<void> {
  await mkdir(gitDir);
  await Promise.all([
    mkdir(join(gitDir, 'objects')),
    mkdir(join(gitDir, 'refs')),
    writeFile(join(gitDir, 'HEAD'), 'ref: refs/heads/main\n'),
  ]);
}

function quoted(path: BytePath): string {
  return `"${path.replace(/[^ !#-[\]-~]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

/** For `git fast-import`, which stores bytes as they are, whatever attributes and ignore files say. */
export async function* rootCommits(
  branches: Record<string, Iterable<FileContent> | AsyncIterable<FileContent>>,
): AsyncIterable<string | Uint8Array> {
  for (const [branch, files] of Object.entries(branches)) {
    yield `commit refs/heads/${branch}\ncommitter ${IDENTITY.name} <${IDENTITY.email}> 946684800 +0000\ndata 6\nStart\n`;
    for await (const { path, mode, content } of files) {
      yield `M ${MODES[mode]} inline ${quoted(path)}\ndata ${content.length}\n`;
      yield content;
      yield '\n';
    }
  }
  yield 'done\n';
}
