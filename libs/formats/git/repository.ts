import { execa } from 'execa';
import { InvalidInputError } from '#core/errors';
import type { FileEntry } from '#core/tasks/file-tree';
import { shownPath } from '../text-file.js';

const READ_STEP_BYTES = 32 * 2 ** 20;
const NEWLINE = 0x0a;
const GIT_MODES: Record<string, FileEntry['mode']> = { '100755': 'executable', '120000': 'symlink' };

export interface GitFile {
  path: string;
  mode: string;
  oid: string;
  size: number;
}

export function modeOf({ mode }: Pick<GitFile, 'mode'>): FileEntry['mode'] {
  return GIT_MODES[mode] ?? 'file';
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

  static async at(folder: string): Promise<GitRepository> {
    const repository = await GitRepository.around(folder);
    if (!repository) throw new InvalidInputError(`${shownPath(folder)} is not in a git repository.`);
    return repository;
  }

  /** For reading commits alone, so it may be bare. */
  static async cloneAt(folder: string): Promise<GitRepository> {
    const args = ['rev-parse', '--is-bare-repository', '--absolute-git-dir'];
    const [isBare, gitDir] = (await execa('git', args, { cwd: folder, reject: false, lines: true })).stdout;
    return isBare === 'true' && gitDir ? new GitRepository(gitDir, gitDir) : GitRepository.at(folder);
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

  /** Reads the files' contents in batches of bounded size. */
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

  /** The output of a command that only reads. The operator's settings for showing things don't apply. */
  async read(...args: string[]): Promise<string> {
    const plain = ['--literal-pathspecs', '-c', 'color.ui=never', '-c', 'log.showSignature=false'];
    const result = await execa('git', [...plain, ...args], { cwd: this.root, reject: false });
    if (!result.failed) return result.stdout;
    throw new InvalidInputError(`git could not read the repository: ${result.stderr || result.shortMessage}`);
  }

  /** Those of the identifiers that no file of the commit holds. */
  async absentWords(commit: string, words: readonly string[]): Promise<string[]> {
    if (words.length === 0) return [];
    const args = ['grep', '--no-color', '--no-line-number', '--no-column', '-IEwoh', '-f', '-', commit];
    // As one pattern. With many, git takes a hundred times as long in a repository that holds minified files.
    const input = words.join('|').replaceAll('$', '[$]');
    const { stdout } = await execa('git', args, { cwd: this.root, input, reject: false });
    const found = new Set(stdout.split('\n'));
    return words.filter((word) => !found.has(word));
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
