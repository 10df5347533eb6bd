import type { Reporter, TestModule } from 'vitest/node';

/** Says what was skipped, and why. With PAWL_TEST_SKIPS=fail, as in CI, any skip fails the run. */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const byReason = new Map<string, string[]>();
    for (const module of modules) {
      for (const test of module.children.allTests('skipped')) {
        const result = test.result();
        const reason = result.state === 'skipped' && result.note;
        if (reason)
          byReason.set(reason, [
            ...(byReason.get(reason) ?? []),
            `${module.relativeModuleId}: ${test.fullName}`,
          ]);
      }
    }
    for (const [reason, tests] of byReason)
      console.log(`\nSkipped, as each ${reason}:\n  ${tests.join('\n  ')}`);
    if (byReason.size > 0 && process.env.PAWL_TEST_SKIPS === 'fail') {
      console.error('\nNo test may be skipped here.');
      process.exitCode = 1;
    }
  }
}
