import { execa } from 'execa';

const READ_STEP_BYTES = 32 * 2 ** 20;
const NEWLINE = 0x0a;

export interface GitFile {
  path: string;
  mode: string;
  oid: string;
  size: number;
}

/** The operator's repository, through plumbing commands that only read. */
export class GitRepository {
  private constructor(
    readonly root: string,
    readonly gitDir: string,
  ) {}

  /** Undefined outside a repository. */
  static async around(folder: string): Promise<GitRepository | undefined> {
    const args = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir'];
    const { stdout, failed } = await execa('git', args, { cwd: folder, reject: false, lines: true });
    const [root, gitDir] = stdout;
    return failed || !root || !gitDir ? undefined : new GitRepository(root, gitDir);
  }

  async commitOf(revision: string): Promise<string | undefined> {
    return (
      (await this.ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`)) ||
      undefined
    );
  }

  /** Undefined in a shallow clone, whose first commit is not the repository's. */
  async rootCommit(): Promise<string | undefined> {
    if ((await this.ask('rev-parse', '--is-shallow-repository')) !== 'false') return undefined;
    return (await this.ask('rev-list', '--first-parent', '--max-parents=0', 'HEAD')) || undefined;
  }

  /** Submodules are left out: their files are not in this repository. */
  async files(commit: string): Promise<GitFile[]> {
    const { stdout } = await execa('git', ['ls-tree', '-r', '-l', '-z', '--full-tree', commit], {
      cwd: this.root,
    });
    return stdout.split('\0').flatMap((row) => {
      const [, mode, oid, size, path] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(row) ?? [];
      return mode && oid && path ? [{ path, mode, oid, size: Number(size) }] : [];
    });
  }

  /** In steps of bounded size. */
  async *contents<File extends Pick<GitFile, 'oid' | 'size'>>(
    files: readonly File[],
  ): AsyncGenerator<[File, Uint8Array]> {
    for (const step of inSteps(files)) {
      const input = step.map(({ oid }) => `${oid}\n`).join('');
      const { stdout } = await execa('git', ['cat-file', '--batch'], {
        cwd: this.root,
        input,
        encoding: 'buffer',
        maxBuffer: 2 ** 30,
      });
      let start = 0;
      for (const file of step) {
        start = stdout.indexOf(NEWLINE, start) + 1;
        yield [file, stdout.subarray(start, start + file.size)];
        start += file.size + 1;
      }
    }
  }

  private async ask(...args: string[]): Promise<string> {
    const { stdout, failed } = await execa('git', args, { cwd: this.root, reject: false });
    return failed ? '' : stdout;
  }
}

function* inSteps<File extends { size: number }>(files: readonly File[]): Generator<File[]> {
  let step: File[] = [];
  let bytes = 0;
  for (const file of files) {
    step.push(file);
    bytes += file.size;
    if (bytes < READ_STEP_BYTES) continue;
    yield step;
    [step, bytes] = [[], 0];
  }
  if (step.length > 0) yield step;
}
