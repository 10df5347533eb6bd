import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  interface ProvidedContext {
    /** For what outlasts a test file. */
    runFolder: string;
  }
}

export default function setUp(project: TestProject) {
  const folder = mkdtempSync(path.join(tmpdir(), 'pawl-test-run-'));
  project.provide('runFolder', folder);
  return () => rmSync(folder, { recursive: true, force: true });
}
