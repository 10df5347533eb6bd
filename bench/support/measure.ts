import { readFile } from 'node:fs/promises';
import { cpus, loadavg } from 'node:os';
import { InvalidArgumentError } from 'commander';

export interface Cost {
  seconds: number;
  /** Of the whole machine, since Postgres and the sandboxes are no children of the benchmark. */
  cpuSeconds: number;
}

function busySeconds(): number {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0) / 1000;
}

export async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const [began, busy] = [performance.now(), busySeconds()];
  await work();
  return { seconds: (performance.now() - began) / 1000, cpuSeconds: busySeconds() - busy };
}

export async function residentMegabytes(pid: number): Promise<number> {
  return Math.round(
    Number(/^VmRSS:\s+(\d+)/m.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024,
  );
}

export function machine(): string {
  const user = process.getuid?.() === 0 ? 'root' : 'an ordinary user';
  return `${cpus().length} cores (${cpus()[0]?.model}), Node ${process.versions.node}, as ${user}, load ${loadavg()[0]?.toFixed(1)} at the start.`;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.');
  return Number(text);
}
