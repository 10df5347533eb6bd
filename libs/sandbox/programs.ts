import { ConfigurationError } from '#core/errors';
import { findProgram, searchPath } from './host.js';

/** Should the machine run out of memory, the kernel takes a sandbox before the worker or Postgres. */
export const PREFER_TO_KILL = '{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null';

export class MissingProgramError extends ConfigurationError {
  constructor(readonly program: string) {
    super(`${program} is not installed`);
  }
}

export async function requireProgram(name: string, env: NodeJS.ProcessEnv): Promise<string> {
  const path = await findProgram(name, searchPath(env));
  if (path === undefined) throw new MissingProgramError(name);
  return path;
}
