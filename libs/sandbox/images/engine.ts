import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { basename, dirname, isAbsolute } from 'node:path';
import { execa } from 'execa';
import { ConfigurationError } from '#core/errors';
import { findProgram, quote, searchPath } from '../host.js';

const ENGINES = ['podman', 'docker'];
const INFO_MS = 60_000;
const KEEP_CHARS = 4000;

/** There is no engine here, or it can't fetch an image. The task itself may well be sound. */
export class ImageUnavailableError extends ConfigurationError {}

/** The user's podman or docker. It runs with the worker's variables, which tell it where its service and settings are. */
export class Engine {
  constructor(
    readonly program: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly info: string,
  ) {}

  /** By its answer, since `docker` may be a link to podman. */
  get isPodman(): boolean {
    return this.info.includes('"buildahVersion"');
  }

  /** If so, root in a container is the worker's own user. */
  get isRootless(): boolean {
    return /"rootless":\s*true|name=rootless/.test(this.info);
  }

  /** The file of podman's filter on system calls. With a virtual machine, as on macOS, the file is in there. */
  get seccompProfile(): string | undefined {
    return /"seccompProfilePath":\s*"([^"]+)"/.exec(this.info)?.[1];
  }

  /** Gives what it printed. If it fails, the error has the end of that. */
  run(args: readonly string[], signal?: AbortSignal): Promise<string> {
    return this.toItsEnd(this.program, args, signal);
  }

  /** Detached, since Ctrl-C at the worker's terminal must not end a command as though it had failed. */
  spawn(args: readonly string[], variables: Record<string, string> = {}): ChildProcessWithoutNullStreams {
    const child = spawn(this.program, args, { env: { ...this.env, ...variables }, detached: true });
    for (const stream of [child, child.stdin]) stream.on('error', () => undefined);
    return child;
  }

  /** Has tar, with these further arguments, unpack the archive that this command prints. */
  async unpack(args: readonly string[], tar: readonly string[], signal?: AbortSignal): Promise<void> {
    const line = (words: readonly string[]): string => words.map(quote).join(' ');
    // By a shell, since podman opens /dev/stdout, which fails on the sockets that Node has for pipes.
    const script = `${line([this.program, ...args])} | tar -xpf - --no-same-owner ${line(tar)}`;
    await this.toItsEnd('bash', ['--norc', '-o', 'pipefail', '-c', script], signal);
  }

  private async toItsEnd(program: string, args: readonly string[], signal?: AbortSignal): Promise<string> {
    const options = { env: this.env, extendEnv: false, stdin: 'ignore', reject: false } as const;
    const { failed, stdout, all } = await execa(program, args, {
      ...options,
      all: true,
      cancelSignal: signal,
    });
    signal?.throwIfAborted();
    if (failed) throw new Error(all.trim().slice(-KEEP_CHARS) || `${this.program} failed.`);
    return stdout;
  }
}

async function firstThatAnswers(env: NodeJS.ProcessEnv): Promise<Engine> {
  const reasons: string[] = [];
  for (const name of env.PAWL_ENGINE ? [env.PAWL_ENGINE] : ENGINES) {
    const program = await findProgram(basename(name), isAbsolute(name) ? [dirname(name)] : searchPath(env));
    if (!program) continue;
    const options = { env, extendEnv: false, stdin: 'ignore', reject: false, timeout: INFO_MS } as const;
    const { failed, stdout, stderr } = await execa(program, ['info', '--format', '{{json .}}'], options);
    // Docker's client exits with 0 even if it reaches no service.
    if (!failed && !stdout.includes('"ServerErrors"')) return new Engine(program, env, stdout);
    reasons.push(`${name} does not answer: ${stderr.trim().split('\n', 1)[0]}`);
  }
  throw new ImageUnavailableError(
    reasons.join('; ') || `${env.PAWL_ENGINE ?? 'podman or docker'} is not installed`,
  );
}

const found = new WeakMap<NodeJS.ProcessEnv, Promise<Engine>>();

/** The one that PAWL_ENGINE names, or else the first that answers. */
export function findEngine(env: NodeJS.ProcessEnv): Promise<Engine> {
  let engine = found.get(env);
  if (!engine) {
    found.set(env, (engine = firstThatAnswers(env)));
    engine.catch(() => found.delete(env));
  }
  return engine;
}
