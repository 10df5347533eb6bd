import { availableParallelism } from 'node:os';
import { defaultExclude, defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { IS_LONG } from './test/support/long.js';

/** These files are short and slow. Vitest goes by size, and would leave them to run alone at the end. */
const SLOW = /\/(demo|dashboard|docs|faults|compare)\.test\.ts$/;

/** These mock a module, or import one that starts a server as it loads, so each needs a process of its own. */
const ISOLATED = ['test/dashboard/**/*.test.ts', 'libs/runner/worktree/changes.test.ts'];

const LONG = ['test/real-agents-{rules,compare}.test.ts', 'test/operations-processes.test.ts'];

class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (SLOW.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

function project(test: TestProjectInlineConfiguration['test']): TestProjectInlineConfiguration {
  return {
    resolve: { conditions: ['pawl-source'] },
    ssr: { resolve: { conditions: ['pawl-source'] } },
    test: { setupFiles: ['test/support/each-file.ts'], testTimeout: 180_000, hookTimeout: 180_000, ...test },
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
