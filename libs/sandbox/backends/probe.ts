import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ConfigurationError, messageOf } from '#core/errors';
import { limitsSchema } from '#core/sessions/limits';
import { unfinishedPath } from '../cache/folder-cache.js';
import { removeTree } from '../host.js';
import { withSandbox } from '../open-sandbox.js';
import type { Backend } from './backend.js';
import { BACKENDS } from './backends.js';

/**
 * Why the back end does not work here and what to do, or undefined if it works.
 * It runs a real command, since the kernel may refuse a program that is installed.
 */
async function problemWith(
  backend: Backend,
  env: NodeJS.ProcessEnv,
  cache?: string,
): Promise<string | undefined> {
  if (!backend.platforms.includes(process.platform)) return `it does not run on ${process.platform}.`;
  const folder = cache ? await unfinishedPath(cache) : await mkdtemp(join(tmpdir(), 'pawl-probe-'));
  const worktree = join(folder, 'worktree');
  try {
    await mkdir(worktree, { recursive: true });
    const { exitCode, stderr } = await withSandbox(
      {
        isolation: backend.name,
        worktree,
        folder,
        cache: { path: cache ?? join(folder, 'cache') },
        env,
        limits: limitsSchema.parse({}),
      },
      (sandbox) =>
        sandbox.run({
          argv: [backend.root === 'engine' ? 'node' : process.execPath, '--version'],
          timeoutSeconds: 60,
        }),
    );
    if (exitCode !== 0) throw new Error(`Node does not run in it: ${stderr.toString().trim()}`);
    return undefined;
  } catch (error) {
    return `${messageOf(error)}. ${await backend.fixFor(error)}`;
  } finally {
    await removeTree(folder);
  }
}

export class NoSandboxError extends ConfigurationError {}

/** The name of the back end that PAWL_SANDBOX asks for, or else of the first that works. It must have one of these `roots`. */
export async function chooseIsolation(
  env: NodeJS.ProcessEnv,
  cache?: string,
  roots?: readonly Backend['root'][],
): Promise<string> {
  const wanted = env.PAWL_SANDBOX;
  if (wanted && !BACKENDS.some(({ name }) => name === wanted)) {
    const names = new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(
      BACKENDS.map(({ name }) => name),
    );
    throw new ConfigurationError(`PAWL_SANDBOX is "${wanted}". Set it to ${names}, or unset it.`);
  }
  const able = BACKENDS.filter(({ root }) => roots?.includes(root) ?? true);
  const backends = able.some(({ name }) => name === wanted)
    ? able.filter(({ name }) => name === wanted)
    : able;
  const reasons: string[] = [];
  for (const backend of backends) {
    const problem = await problemWith(backend, env, cache);
    if (!problem) return backend.name;
    reasons.push(`${backend.name}: ${problem}`);
  }
  throw new NoSandboxError(
    ['No sandbox works here, and Pawl runs no real agent unconfined.', ...reasons].join('\n'),
  );
}
