import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from '#sandbox/host';
import type { Listing } from '../../worktree/scan.js';
import { textFile } from '../../start/first-commit.js';
import type { FileContent } from '../../worktree/worktree.js';
import { NODE_REPORTER, VITEST_REPORTER } from './node.js';
import { LOAD_PYTHON_REPORTER, PYTHON_REPORTER, SITECUSTOMIZE } from './python.js';
import { BINARY_WRAPPER, WRAPPERS } from './wrappers.js';

// Most runners print no names by default, and a command may filter what they print. So each is made to report
// to a folder outside the worktree, through its environment, and the operator's command stays as it is.

const FILES = {
  'reporter.cjs': NODE_REPORTER,
  'vitest.mjs': VITEST_REPORTER,
  'reporter.py': PYTHON_REPORTER,
  'site/sitecustomize.py': SITECUSTOMIZE,
  'run-binary': BINARY_WRAPPER,
  ...Object.fromEntries(Object.entries(WRAPPERS).map(([name, script]) => [`${name}/${name}`, script])),
};

const RUST_TARGETS = ['X86_64', 'AARCH64'].flatMap((cpu) =>
  ['UNKNOWN_LINUX_GNU', 'UNKNOWN_LINUX_MUSL', 'APPLE_DARWIN'].map((system) => `${cpu}_${system}`),
);

export function installReporters(folder: string): void {
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
}

/** A virtual environment's Python is called by its path, so no wrapper reaches it. */
export function virtualEnvironmentHooks(start: Listing): FileContent[] {
  return [...start.keys()].flatMap((path) => {
    const root = /^(.*\/)lib\/python[^/]+\/site-packages$/.exec(path)?.[1];
    return root && start.has(`${root}pyvenv.cfg`)
      ? [textFile(`${path}/pawl-reporter.pth`, `${LOAD_PYTHON_REPORTER}\n`)]
      : [];
  });
}

/** What switches the reporters on. Both paths are as the sandbox sees them. An image's `own` variables stay in force. */
export function reporterSettings(
  folder: string,
  worktree: string,
  shadowedModules: readonly string[],
  own: Record<string, string> = {},
): { env: Record<string, string>; prelude: string } {
  const programs = Object.keys(WRAPPERS).join(' ');
  const andOwn = (name: string, separator: string): string => (own[name] ? separator + own[name] : '');
  return {
    env: {
      PAWL_GRADING: folder,
      PAWL_WORKTREE: worktree,
      PAWL_SHADOWED: shadowedModules.join(' '),
      NODE_OPTIONS: `--require ${JSON.stringify(`${folder}/reporter.cjs`)}${andOwn('NODE_OPTIONS', ' ')}`,
      PYTHONPATH: `${folder}/site${andOwn('PYTHONPATH', ':')}`,
      GOFLAGS: `'-exec="${folder}/run-binary"'${andOwn('GOFLAGS', ' ')}`,
      ...Object.fromEntries(
        RUST_TARGETS.map((name) => [`CARGO_TARGET_${name}_RUNNER`, `${folder}/run-binary`]),
      ),
    },
    // Only for programs that are there, so that `command -v python` still tells the truth.
    prelude: `for name in ${programs}; do type -P $name >/dev/null && PATH=${quote(folder)}/$name:$PATH; done; unset name; `,
  };
}
