import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { digestOf } from '#core/digest';
import { ConfigurationError } from '#core/errors';
import { isWithin } from '#core/paths';
import type { BlobSource } from '#core/tasks/file-tree';
import { redactor } from '#core/secrets/redact';
import type { SandboxOptions } from '#sandbox/options';
import { hasOwnRoot } from '#sandbox/backends/backends';
import { BROUGHT } from '#sandbox/filesystem/layout';
import type { RequestedMount } from '#sandbox/filesystem/mounts';
import type { Sandbox } from '#sandbox/sandbox';
import { cachedFolder } from '#sandbox/cache/folder-cache';
import { realPathOf, removeTree } from '#sandbox/host';
import { CERTIFICATE_FILES } from '#sandbox/network/recording';
import { withSandbox } from '#sandbox/open-sandbox';
import { isOutage, SetupOutageError } from './environment/outage.js';
import { scan } from './worktree/scan.js';
import { type BytePath, type Worktree } from './worktree/worktree.js';

const SETUP_SECONDS = 1800;
const PROXY_VARIABLES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY', 'NO_PROXY'].flatMap((name) => [
  name,
  name.toLowerCase(),
]);
const REGISTRY_VARIABLES = ['npm_config_registry', 'NPM_CONFIG_REGISTRY', 'PIP_INDEX_URL'];
const CERTIFICATE_VARIABLES = [...CERTIFICATE_FILES, 'SSL_CERT_DIR'];

/** Python then ties compiled files to their source's bytes and not its time, which changes when two installs share it. */
const REPRODUCIBLE = { SOURCE_DATE_EPOCH: '946684800' };

export type SandboxBasics = Omit<
  SandboxOptions,
  'worktree' | 'folder' | 'mounts' | 'network' | 'packageCache'
>;

export interface Stage {
  blobs: BlobSource;
  basics: SandboxBasics;
  signal: AbortSignal;
}

/** What it takes to reach a public registry from this machine, and nothing that would sign in to one. */
async function connectivity(
  basics: SandboxBasics,
): Promise<{ variables: Record<string, string>; mounts: RequestedMount[] }> {
  const { env } = basics;
  const prefix = hasOwnRoot(basics) ? BROUGHT : '';
  const variables: Record<string, string> = {};
  const paths = new Set<string>();
  for (const name of PROXY_VARIABLES) if (env[name]) variables[name] = env[name];
  for (const name of REGISTRY_VARIABLES)
    if (env[name] && !env[name].includes('@')) variables[name] = env[name];
  for (const name of CERTIFICATE_VARIABLES) {
    const path = env[name] && (await realPathOf(env[name]));
    if (!path) continue;
    variables[name] = prefix + path;
    if (prefix || !isWithin(path, '/etc/ssl/certs')) paths.add(path);
  }
  return {
    variables,
    mounts: [...paths].map((path) => ({ path, writable: false, at: prefix ? prefix + path : undefined })),
  };
}

interface SetupContext {
  name: string;
  basics: SandboxBasics;
  signal: AbortSignal;
}

async function untrackedIn(sandbox: Sandbox, { name, basics, signal }: SetupContext): Promise<BytePath[]> {
  const untracked = await sandbox.run({
    argv: ['git', 'ls-files', '-z', '--others', '--directory', '--no-empty-directory'],
    timeoutSeconds: SETUP_SECONDS,
    keepBytes: basics.limits.outputMb * 2 ** 20,
    signal,
  });
  if (untracked.exitCode === 0) return untracked.stdout.toString('latin1').split(/\/?\0/).slice(0, -1);
  throw new ConfigurationError(
    `The setup of ${name} broke the worktree's .git. Make it leave that folder be.`,
  );
}

/** Runs a task's setup. Returns the topmost paths that it made and did not commit. */
export async function runSetup(
  command: string,
  worktree: Worktree,
  { name, basics, signal }: SetupContext,
): Promise<BytePath[]> {
  const { variables, mounts } = await connectivity(basics);
  const folder = join(worktree.folder, 'setup');
  // One for each project, so that no setup can plant a package for another project's.
  const cacheName = `packages-${digestOf(basics.privatePaths ?? []).slice(0, 32)}`;
  const packageCache = join(
    await cachedFolder(basics.cache, cacheName, async () => undefined, signal),
    'files',
  );
  await mkdir(packageCache, { recursive: true });
  // An image may have no git, and its worktree no repository.
  const before = basics.image && (await scan(worktree, signal));
  const products = await withSandbox(
    { ...basics, worktree: worktree.root, folder, mounts, packageCache, network: 'host' },
    async (sandbox) => {
      const { exitCode, limit, stdout } = await sandbox.run({
        argv: ['bash', '-c', `exec 2>&1; ${command}`],
        env: { ...variables, ...REPRODUCIBLE },
        timeoutSeconds: SETUP_SECONDS,
        keepBytes: 8192,
        signal,
      });
      if (exitCode !== 0) {
        const ending = limit ? `passed its limit on ${limit}` : `exited with ${exitCode}`;
        const output = redactor(Object.values(variables).filter((value) => value.includes('@')))(
          stripVTControlCharacters(stdout.toString()),
        );
        if (isOutage(output)) {
          throw new SetupOutageError(
            `The setup of ${name} could not reach a server. If that lasts, check the network and \`${command}\`. It printed:\n${output}`,
          );
        }
        throw new ConfigurationError(
          `The setup of ${name} ${ending}. Mend \`${command}\`. It printed:\n${output}`,
        );
      }
      return before ? [] : untrackedIn(sandbox, { name, basics, signal });
    },
  );
  await removeTree(folder);
  if (!before) return products;
  const now = await scan(worktree, signal, { enters: (path) => before.has(path) && path !== '.git' });
  return [...now.keys()].filter((path) => !before.has(path));
}
