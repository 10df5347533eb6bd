import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { constants, openSync, readFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { InfrastructureError } from '#core/errors';
import { killQuietly, type Shell, type StartShell, SYSTEM_PATH } from './shell.js';

// One long-lived bash, the spawner, starts every process for the worker. Node's own `spawn` falls short in three ways:
// its streams are sockets, on which `> /dev/stderr` and `cat /dev/stdin` fail; its children outlive a killed
// worker; and it forks the whole worker, which more than doubles the cost of a start (see docs/figures/performance.md).
// Node can't pass bash a descriptor, so bash makes the pipes and Node opens them under /proc.

const STATUS_FD = 5;
const SIZE_DIGITS = 10;

/**
 * The worker sends one line for each script, which lists the script's output descriptors. The spawner makes a pipe
 * at 20 + N for each descriptor N, forks a supervisor and prints its id. The supervisor reads the script's length
 * and text from its input, runs it, and writes the exit code to STATUS_FD. When the worker dies, the spawner's
 * input ends, and it kills every supervisor's process group.
 */
const SPAWNER = `
  for path in /proc/self/fd/*; do
    fd=\${path##*/}
    if ((fd > 2)); then exec {fd}>&-; fi
  done
  trap 'for pid in $(jobs -p); do kill -KILL -- "-$pid"; done' EXIT
  # Otherwise an error from kill, written to a dead worker, would end the loop above with SIGPIPE.
  trap : PIPE
  set -m
  pipe() {
    exec 9<<<''
    # Before bash 5.1, that was a file.
    [[ -p /proc/self/fd/9 ]] || exec 9< <(echo)
    read -r -u 9 _ && eval "exec $1/proc/self/fd/9 9<&-" || exit
  }
  while read -r outputs; do
    pipe '20<>'
    for fd in $outputs; do pipe "2$fd>"; done
    (
      set +m
      exec >/dev/null 2>&1
      read -r -u 20 -N ${SIZE_DIGITS} size && read -r -u 20 -N "$size" script || exit
      exec </proc/self/fd/20 20<&-
      for fd in $outputs; do eval "exec $fd>&2$fd"; done
      (
        # Should the machine run out of memory, the kernel takes this before the worker or Postgres.
        { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
        exec ${STATUS_FD}>&- 21>&- 22>&- 23>&- 24>&- 25>&-
        eval "$script"
      )
      echo $? >&${STATUS_FD}
    ) &
    exec 20>&- 21>&- 22>&- 23>&- 24>&- 25>&-
    echo $!
    jobs >/dev/null
  done`;

class Spawner {
  isGone = false;
  private isRetired = false;
  private readonly waiting: { resolve(pid: number): void; reject(error: Error): void }[] = [];
  private readonly supervisors = new Set<number>();
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(
    prelude: readonly string[],
    /** The machine's mount table at the start, if the prelude gives it a mount namespace. */
    readonly mounts: string,
  ) {
    const [program, ...args] = [...prelude, 'bash', '--norc', '-c', SPAWNER, 'pawl-spawner'];
    // Detached, since Ctrl-C at the worker's terminal must not end a command as though it had failed.
    const child = (this.child = spawn(program, args, {
      cwd: '/',
      env: { PATH: SYSTEM_PATH },
      detached: true,
    }));
    child.on('error', (error) => this.end(error.message));
    if (child.pid === undefined) return;
    let complaint = '';
    child.stdin.on('error', () => undefined);
    child.stderr.on('data', (chunk: Buffer) => (complaint ||= chunk.toString().trim()));
    createInterface(child.stdout).on('line', (line) => {
      if (this.isGone) return killQuietly(-Number(line));
      this.supervisors.add(Number(line));
      this.waiting.shift()?.resolve(Number(line));
      this.refWhileWaiting();
    });
    child.on('close', (code, signal) => this.end(complaint || `its spawner ended with ${code ?? signal}`));
  }

  /** Gives the id of a supervisor that waits for its script. */
  supervisor(outputs: readonly number[]): Promise<number> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ resolve, reject });
      if (this.child.pid === undefined) return;
      this.refWhileWaiting();
      this.child.stdin.write(`${outputs.join(' ')}\n`);
    });
  }

  /** Lets the spawner exit once its running scripts have ended. */
  retire(): void {
    this.isRetired = true;
    if (!this.isGone && this.waiting.length + this.supervisors.size === 0) this.child.stdin.end();
  }

  kill(pid: number): void {
    if (this.supervisors.has(pid)) killQuietly(-pid);
  }

  forget(pid: number): void {
    this.supervisors.delete(pid);
    if (this.isRetired) this.retire();
  }

  /** An idle spawner does not keep the worker from exiting. */
  private refWhileWaiting(): void {
    const { child } = this;
    for (const handle of [child, child.stdout as Socket, child.stderr as Socket]) {
      if (this.waiting.length > 0) handle.ref();
      else handle.unref();
    }
  }

  private end(reason: string): void {
    this.isGone = true;
    // Without the spawner they would outlive a killed worker.
    for (const pid of this.supervisors) this.kill(pid);
    for (const waiter of this.waiting.splice(0)) waiter.reject(new InfrastructureError(reason));
  }
}

function openPipe(pid: number, fd: number): Socket {
  const writable = fd === 0;
  const flags = (writable ? constants.O_WRONLY : constants.O_RDONLY) | constants.O_NONBLOCK;
  const pipe = new Socket({ fd: openSync(`/proc/${pid}/fd/2${fd}`, flags), readable: !writable, writable });
  return pipe.on('error', () => undefined);
}

async function startUnder(spawner: Spawner, script: string, outputCount: number): Promise<Shell> {
  const fds = [1, 2, 3, 4].slice(0, outputCount);
  const pid = await spawner.supervisor([...fds, STATUS_FD]);
  const opened: Socket[] = [];
  try {
    for (const fd of [0, STATUS_FD, ...fds]) opened.push(openPipe(pid, fd));
  } catch (error) {
    for (const pipe of opened) pipe.destroy();
    spawner.kill(pid);
    spawner.forget(pid);
    throw error;
  }
  const [stdin, status, ...outputs] = opened as [Socket, Socket, ...Socket[]];
  stdin.write(`${Buffer.byteLength(script)}`.padEnd(SIZE_DIGITS) + script);

  const exited = new Promise<number>((resolve, reject) => {
    let report = '';
    status.on('data', (chunk: Buffer) => (report += chunk.toString()));
    status.on('close', () => {
      if (report === '') spawner.kill(pid);
      spawner.forget(pid);
      stdin.destroy();
      if (report === '') reject(new InfrastructureError('A command was killed from outside its sandbox.'));
      else resolve(Number(report));
    });
  });
  return { stdin, outputs, exited, kill: () => spawner.kill(pid) };
}

const spawners = new Map<string, Spawner>();

/**
 * Starts scripts through the spawner, which needs Linux. A `prelude` is a command line to run the spawner under, to
 * give it a mount namespace. That holds a copy of the machine's mounts, so the spawner is replaced when they change.
 */
export function spawnerUnder(prelude: readonly string[]): StartShell {
  const key = prelude.join('\0');
  return async (script, outputCount) => {
    const mounts = prelude.length > 0 ? readFileSync('/proc/self/mountinfo', 'utf8') : '';
    let spawner = spawners.get(key);
    if (!spawner || spawner.isGone || spawner.mounts !== mounts) {
      spawner?.retire();
      spawners.set(key, (spawner = new Spawner(prelude, mounts)));
    }
    return startUnder(spawner, script, outputCount);
  };
}
