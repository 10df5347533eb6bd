import { fileURLToPath } from 'node:url';
import { PACKAGE_ROOT } from '#core/package-root';
import { findProgram, quote, searchPath } from '#sandbox/host';

/** What to type in place of `pawl`. Undefined if the user's shell finds that. */
export async function commandOffPath(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  // npm and npx put these folders on the PATH of what they start, and the user's shell has none of them.
  const folders = searchPath(env).filter((folder) => !folder.endsWith('/node_modules/.bin'));
  if (await findProgram('pawl', folders)) return undefined;
  const file = fileURLToPath(new URL('bin/pawl.js', PACKAGE_ROOT));
  return file.replace(/[^\p{L}\p{N}_./@+-]/gu, '\\$&');
}

/** A line that makes `pawl` work in this shell, if it does not yet. */
export async function aliasLine(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const command = await commandOffPath(env);
  return command && `alias pawl=${command.includes('\\') ? quote(command) : command}`;
}
