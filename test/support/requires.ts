import { execFileSync } from 'node:child_process';

/** The program's full path, or undefined where it is not installed. */
export function findProgram(name: string) {
  try {
    return execFileSync('sh', ['-c', 'command -v "$1"', 'sh', name], { encoding: 'utf8' }).trim();
  } catch {
    return undefined;
  }
}

/**
 * Skips the running test, with the reason, unless the machine has what it needs.
 * The reporter lists each skip, and `.ci/run` fails on any.
 */
export function requires(context: { skip(note: string): never }, present: unknown, what: string) {
  if (!present) context.skip(`needs ${what}`);
}
