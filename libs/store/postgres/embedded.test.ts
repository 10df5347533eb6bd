import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { PACKAGE_ROOT } from '#core/package-root';
import { query } from '../testing/own-postgres.js';
import { installBinaries } from './binaries.js';
import { EmbeddedPostgres } from './embedded.js';

const parent = mkdtempSync(path.join(tmpdir(), 'pawl-test-'));
const home = path.join(parent, 'home');
const pidFile = path.join(home, 'postgres/cluster/data/postmaster.pid');
const serverPid = () => Number.parseInt(readFileSync(pidFile, 'utf8'));

afterAll(() => {
  if (existsSync(pidFile)) process.kill(serverPid(), 'SIGQUIT');
  rmSync(parent, { recursive: true, force: true, maxRetries: 5 });
});

/** Holds the server until its input ends. */
async function otherProcess() {
  const script = `
    import { EmbeddedPostgres } from '#store/postgres/embedded';
    const postgres = await EmbeddedPostgres.acquire(process.argv[1]);
    console.log(postgres.url);
    process.stdin.resume().on('end', () => postgres.release());`;
  const child = execa(process.execPath, ['--input-type=module', '-e', script, home], {
    cwd: PACKAGE_ROOT,
    reject: false,
  });
  const { value: url } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  return { child, url };
}

describe('the embedded Postgres', () => {
  it('starts below a folder that only its owner can enter, and lets nobody in without the password', async () => {
    expect(statSync(parent).mode & 0o777).toBe(0o700);
    const postgres = await EmbeddedPostgres.acquire(home);
    await query(postgres.url, "CREATE TABLE kept AS SELECT 'row' AS text");
    const guess = Object.assign(new URL(postgres.url), { password: 'wrong' });
    await expect(query(guess.href, 'SELECT')).rejects.toThrow(/password authentication failed/);
    expect(
      await query(postgres.url, "SELECT FROM pg_hba_file_rules WHERE auth_method <> 'scram-sha-256'"),
    ).toEqual([]);
    expect(await query(postgres.url, 'SHOW listen_addresses')).toEqual([{ listen_addresses: '127.0.0.1' }]);
    expect(statSync(path.join(home, 'postgres/cluster/password')).mode & 0o077).toBe(0);
    await postgres.release();
    expect(existsSync(pidFile)).toBe(false);
  });

  it("runs the machine's own Postgres where that has the store's version, on the same store", async () => {
    const packaged = await installBinaries(path.join(home, 'postgres'));
    const installed = mkdtempSync(path.join(tmpdir(), 'pawl-test-'));
    onTestFinished(() => {
      vi.unstubAllEnvs();
      rmSync(installed, { recursive: true });
    });
    const programs = {
      older: 'echo "postgres (PostgreSQL) 17.6"',
      right: `exec ${packaged}/postgres "$@" -c cluster_name=installed`,
    };
    for (const [name, script] of Object.entries(programs)) {
      mkdirSync(path.join(installed, name));
      writeFileSync(path.join(installed, name, 'initdb'), '');
      writeFileSync(path.join(installed, name, 'postgres'), `#!/bin/sh\n${script}`, { mode: 0o755 });
    }
    chmodSync(installed, 0o755);
    vi.stubEnv('PATH', `${installed}/older:${installed}/right:${process.env.PATH}`);
    const postgres = await EmbeddedPostgres.acquire(home);
    const rows = await query(postgres.url, "SELECT text, current_setting('cluster_name') AS name FROM kept");
    await postgres.release();
    expect(rows).toEqual([{ text: 'row', name: 'installed' }]);
  });

  it('is shared by two processes, and stopped by the last to leave', async () => {
    const postgres = await EmbeddedPostgres.acquire(home);
    const { child, url } = await otherProcess();
    expect(url).toBe(postgres.url);
    await postgres.release();
    expect(await query(url, 'TABLE kept')).toEqual([{ text: 'row' }]);
    child.stdin.end();
    expect((await child).exitCode).toBe(0);
    expect(existsSync(pidFile)).toBe(false);
  });

  it('is taken over when its process was killed', async () => {
    const { child } = await otherProcess();
    const orphan = serverPid();
    child.kill('SIGKILL');
    await child;
    const postgres = await EmbeddedPostgres.acquire(home);
    expect(serverPid()).toBe(orphan);
    await postgres.release();
    expect(existsSync(pidFile)).toBe(false);
  });

  it('is started again, at the same address, when it is killed', async () => {
    const postgres = await EmbeddedPostgres.acquire(home);
    const first = serverPid();
    process.kill(first, 'SIGKILL');
    await expect
      .poll(() => query(postgres.url, 'TABLE kept'), { timeout: 100_000 })
      .toEqual([{ text: 'row' }]);
    expect(serverPid()).not.toBe(first);
    await postgres.release();
    expect(existsSync(pidFile)).toBe(false);
  });
});
