import { availableParallelism } from 'node:os';
import path from 'node:path';
import { defaultExclude, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { IS_LONG } from './test/support/long.js';

/** This mocks a module, so it needs a process of its own. */
const ISOLATED = ['libs/runner/worktree/changes.test.ts'];

/**
 * Vitest goes by size, and would leave short but slow files to run alone at the end.
 * An isolated file comes first, since the process whose place it takes has to load Pawl again.
 */
const ORDER = [
  new RegExp(ISOLATED.join('|')),
  /^test\/(demo|docs|dashboard|faults)/,
  /^(test|libs\/runner|libs\/sandbox)\//,
  /^/,
];

/** Together these save a seventh of a test server's CPU time: it collects garbage less often, and starts as the command does. */
const V8_FLAGS = ['--min-semi-space-size=64', '--max-semi-space-size=64', '--wasm-tiering-budget=1000000000'];

const LONG = ['test/real-agents-rules.test.ts'];

class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      ORDER.findIndex((group) => group.test(path.relative(this.ctx.config.root, moduleId)));
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

function project(test: TestProjectInlineConfiguration['test']): TestProjectInlineConfiguration {
  return {
    resolve: { conditions: ['pawl-source'] },
    ssr: { resolve: { conditions: ['pawl-source'] } },
    test: {
      setupFiles: ['test/support/each-file.ts'],
      execArgv: V8_FLAGS,
      testTimeout: 180_000,
      hookTimeout: 180_000,
      ...test,
    },
  };
}

export default defineConfig({
  test: {
    projects: [
      // Loading Pawl and warming it up takes seconds, so one process runs many files in turn.
      project({
        name: 'shared',
        include: ['{apps,libs,test}/**/*.test.ts'],
        exclude: [...defaultExclude, ...ISOLATED, ...(IS_LONG ? [] : LONG)],
        isolate: false,
      }),
      project({ name: 'isolated', include: ISOLATED }),
    ],
    globalSetup: 'test/support/each-run.ts',
    reporters: ['default', './test/support/skip-reporter.ts'],
    // The tests keep the cores busy, so more workers than cores only make them slower.
    maxWorkers: Math.min(8, availableParallelism()),
    sequence: { sequencer: SlowestFirst },
  },
});
