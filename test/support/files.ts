import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';

export type Files = Record<string, string | Uint8Array>;

const cleanups: (() => unknown)[] = [];

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** Runs after the file's last test, in reverse order. */
export function atEnd(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export function tempFolder(files: Files = {}, prefix = 'pawl-test-') {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), prefix)));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
}

export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

function run(cwd: string, program: string, args: string[]) {
  return execFileSync(program, args, { cwd, encoding: 'utf8', env: { ...process.env, ...GIT_ENV } }).trim();
}

export const git = (cwd: string, ...args: string[]) => run(cwd, 'git', args);

/** One script, since a process as large as a test's is slow to fork. */
const COMMIT = `git add --all &&
  git -c maintenance.auto=false commit --quiet --allow-empty --message "$1" &&
  git rev-parse HEAD`;

/** Returns the new commit. */
export function commitAll(repository: string, files: Files = {}, message = 'Change') {
  writeFiles(repository, files);
  return run(repository, 'sh', ['-c', COMMIT, 'sh', message]);
}

export function tempRepository(files: Files, prefix?: string) {
  const folder = tempFolder(files, prefix);
  const script = `git init --quiet --initial-branch=main && ${COMMIT}`;
  run(folder, 'sh', ['-c', script, 'sh', `Start ${path.basename(folder)}`]);
  return folder;
}
