import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  resolve: { conditions: ['pawl-source'] },
  ssr: { resolve: { conditions: ['pawl-source'] } },
  test: {
    include: ['{apps,libs,test}/**/*.test.ts'],
    reporters: ['default', './test/support/skip-reporter.ts'],
    // Most tests wait on a database or a sandbox for part of their time, so no core need be kept free.
    maxWorkers: Math.min(8, availableParallelism()),
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
