import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { atEnd, GIT_ENV } from './files.js';

export const BIN = fileURLToPath(new URL('../../bin/pawl.js', import.meta.url));

/** Nothing of the developer's own: no key, no database, no running server. */
export const BARE_ENV = { PATH: process.env.PATH, HOME: process.env.HOME, LANG: 'C.UTF-8', ...GIT_ENV };

export interface Place {
  cwd: string;
  env: Record<string, string | undefined>;
}

export function spawnPawl({ cwd, env }: Place, ...args: string[]) {
  return execa(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...BARE_ENV, ...env },
    extendEnv: false,
    reject: false,
  });
}

/** Runs the built command. With `--json`, `json` is what it printed. */
export async function pawl(place: Place, ...args: string[]) {
  const { exitCode, stdout, stderr } = await spawnPawl(place, ...args);
  return {
    exitCode,
    stdout,
    stderr,
    json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined,
  };
}

/** Starts `pawl serve` or `pawl worker`, and waits for its first line. It is stopped after the file's last test. */
export async function background(place: Place, ...args: string[]) {
  const child = spawnPawl(place, ...args);
  atEnd(async () => {
    child.kill('SIGTERM');
    await child;
  });
  for await (const line of createInterface(child.stdout)) {
    child.stdout.resume();
    return { child, line, url: /http:\S+/.exec(line)?.[0] ?? '' };
  }
  throw new Error(`pawl ${args.join(' ')} ended: ${(await child).stderr}`);
}
