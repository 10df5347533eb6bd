import { ConfigurationError } from '#core/errors';
import { findProgram, searchPath } from './host.js';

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
