import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { type Duplex, PassThrough, Readable } from 'node:stream';
import { InfrastructureError } from '#core/errors';
import { SYSTEM_PATH } from './host.js';
import { launcherEnv, READY } from './init-script.js';
import type { Launcher } from './layout.js';
import type { ConfinedProcess, Exit } from './sandbox.js';

const MAX_DIAGNOSTIC_LENGTH = 4000;

export interface Launched extends ConfinedProcess {
  /** The host's id of the sandbox's first process, from the time the command starts until it ends. */
  initPid(): number | undefined;
  stop(limit: Exit['limit']): void;
}

export interface Launch {
  argv: Launcher;
  env: Readonly<Record<string, string>>;
  hasInput: boolean;
  isConfined: boolean;
}

/** A command that the kernel can't be given ends as it would in a shell: the fault is the command's. */
function refused(reason: string): Launched {
  return {
    stdin: new PassThrough().resume(),
    stdout: Readable.from([]),
    stderr: Readable.from([Buffer.from(`Can't run this command: ${reason}.\n`)]),
    exited: Promise.resolve({ exitCode: 126, limit: null }),
    initPid: () => undefined,
    stop: () => undefined,
    kill: () => undefined,
  };
}

function killQuietly(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

export function launch(request: Launch): Launched {
  try {
    return start(request);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'E2BIG') return refused('it is too long; put the text in a file');
    if (code === 'ERR_INVALID_ARG_VALUE') return refused('it holds a NUL character');
    throw new InfrastructureError(`The sandbox could not start: ${code}`, { cause: error });
  }
}

function start({ argv: [program, ...args], env, hasInput, isConfined }: Launch): Launched {
  const child = spawn(program, args, {
    cwd: '/',
    env: { PATH: SYSTEM_PATH, ...launcherEnv(env) },
    stdio: [hasInput ? 'pipe' : 'ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
    // Ctrl-C at the worker's terminal must not end a command as though it had failed.
    detached: true,
  });
  let diagnostics = '';
  child.on('error', (error) => (diagnostics += error.message));
  if (child.pid === undefined) throw Object.assign(new Error(program), { code: `${program} did not run` });
  const [input, stdout, launcherErrors, stderr, info] = child.stdio as [
    Duplex | null,
    Duplex,
    Duplex,
    Duplex,
    Duplex,
  ];

  let pid: number | undefined;
  let stopped: { limit: Exit['limit'] } | undefined;
  let isOver = false;
  // The kernel kills a namespace with its first process, and the launcher exits only after that.
  const killAll = (): void => {
    if (pid !== undefined && !isOver) killQuietly(isConfined ? pid : -pid);
  };
  const stop = (limit: Exit['limit']): void => {
    if (!isOver) stopped ??= { limit };
    killAll();
  };

  let report = '';
  info.on('data', (chunk: Buffer) => {
    report += chunk.toString();
    const found = /^(?:\{\s*"child-pid": )?(\d+)\D/.exec(report);
    if (found) pid = Number(found[1]);
    if (stopped) killAll();
  });
  launcherErrors.on('data', (chunk: Buffer) => {
    if (diagnostics.length < MAX_DIAGNOSTIC_LENGTH) diagnostics += chunk.toString();
  });
  // A command need not read its input.
  for (const stream of [input, info]) stream?.on('error', () => undefined);

  const ended = new Promise<number>((resolve) => {
    child.once('exit', (code, signal) => {
      if (!isConfined && child.pid !== undefined) {
        killQuietly(-child.pid);
        // A process that left the group would hold the streams open for ever.
        setTimeout(() => [stdout, stderr].forEach((stream) => stream.push(null)), 5000).unref();
      }
      isOver = true;
      resolve(code ?? 128 + (signal ? constants.signals[signal] : 0));
    });
  });
  const reported = new Promise((resolve) => launcherErrors.once('close', resolve));
  const exited = Promise.all([ended, reported]).then(([exitCode]): Exit => {
    if (stopped) return { exitCode: null, limit: stopped.limit };
    if (diagnostics.includes(READY)) return { exitCode, limit: null };
    throw new InfrastructureError(`The sandbox could not start: ${diagnostics.trim() || `exit ${exitCode}`}`);
  });

  return {
    stdin: input ?? new PassThrough().resume(),
    stdout,
    stderr,
    exited,
    initPid: () => (diagnostics.includes(READY) && !isOver && !stopped ? pid : undefined),
    stop,
    kill: () => stop(null),
  };
}
