import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { chown, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { ConfigurationError } from '#core/errors';
import { installBinaries, IS_ROOT } from './binaries.js';
import { findInstalled, type Owner } from './installed.js';

export const USER = 'pawl';

/** The files and the programs of one embedded Postgres. The caller holds the folder's lock. */
export class Cluster {
  private readonly inner: string;
  private readonly logFile: string;
  private readonly passwordFile: string;

  private constructor(
    folder: string,
    private readonly binaries: string,
    private readonly owner: Owner | undefined,
  ) {
    this.inner = path.join(folder, 'cluster');
    this.logFile = path.join(folder, 'postgres.log');
    this.passwordFile = path.join(this.inner, 'password');
  }

  static async open(folder: string): Promise<Cluster> {
    const owner = IS_ROOT ? await nobody() : undefined;
    const cluster = new Cluster(
      folder,
      (await findInstalled(owner)) ?? (await installBinaries(folder)),
      owner,
    );
    if (!existsSync(path.join(cluster.inner, 'data'))) await cluster.create();
    return cluster;
  }

  password(): Promise<string> {
    return readFile(this.passwordFile, 'utf8');
  }

  /** The server that `postmaster.pid` names, if that process lives. */
  async runningServer(): Promise<{ pid: number; port: number } | null> {
    const text = await readFile(path.join(this.inner, 'data/postmaster.pid'), 'utf8').catch(() => '');
    const [pid, , , port] = text.split('\n').map(Number);
    return pid && port && isAlive(pid) ? { pid, port } : null;
  }

  start(port: number): ChildProcess {
    const settings = [
      'listen_addresses=127.0.0.1',
      'unix_socket_directories=',
      'max_connections=300',
      'jit=off',
    ];
    const server = this.spawn('postgres', (inner) => [
      '-D',
      `${inner}/data`,
      '-p',
      String(port),
      ...settings.flatMap((setting) => ['-c', setting]),
    ]);
    server.unref();
    return server;
  }

  async failure(what: string): Promise<ConfigurationError> {
    const tail = (await readFile(this.logFile, 'utf8')).trim().split('\n').slice(-6).join('\n');
    return new ConfigurationError(`The embedded Postgres ${what}. The end of ${this.logFile}:\n${tail}`);
  }

  /** Built beside its place and then renamed, so that an interrupted first start leaves nothing half made. */
  private async create(): Promise<void> {
    await mkdir(this.inner, { recursive: true, mode: 0o700 });
    await rm(path.join(this.inner, 'new'), { recursive: true, force: true });
    await writeFile(this.passwordFile, randomBytes(24).toString('hex'), { mode: 0o600 });
    if (this.owner) {
      for (const file of [this.inner, this.passwordFile]) await chown(file, this.owner.uid, this.owner.gid);
    }
    const initdb = this.spawn('initdb', (inner) => [
      '-D',
      `${inner}/new`,
      '-U',
      USER,
      `--pwfile=${inner}/password`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--locale=C',
      '--no-instructions',
      '--locale-provider=builtin',
      '--builtin-locale=C.UTF-8',
    ]);
    const [code] = (await once(initdb, 'exit')) as [number | null];
    if (code !== 0) throw await this.failure('could not be created');
    await rename(path.join(this.inner, 'new'), path.join(this.inner, 'data'));
  }

  /**
   * Postgres won't run as root, and another user can't walk through root's home.
   * So under root it reaches its folder through an open descriptor, which needs no walk.
   */
  private spawn(program: string, args: (inner: string) => string[]): ChildProcess {
    const log = openSync(this.logFile, 'w', 0o600);
    const inner = openSync(this.inner, 'r');
    try {
      return spawn(path.join(this.binaries, program), args(this.owner ? '/proc/self/fd/3' : this.inner), {
        ...this.owner,
        cwd: '/',
        env: { PATH: '/usr/bin:/bin', LC_ALL: 'C', TZ: 'UTC' },
        // Its own process group, so that Ctrl-C reaches Pawl first and connections can drain.
        detached: true,
        stdio: ['ignore', log, log, inner],
      });
    } finally {
      closeSync(log);
      closeSync(inner);
    }
  }
}

async function nobody(): Promise<Owner> {
  const id = async (flag: string): Promise<number> => Number((await execa('id', [flag, 'nobody'])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
