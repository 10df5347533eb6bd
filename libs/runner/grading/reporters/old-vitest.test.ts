import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { tempFolder } from '../../../../test/support/files.js';
import { NODE_REPORTER } from './node.js';

test("the second process of an old Vitest has what Pawl's reporter calls", () => {
  const folder = tempFolder({
    'preload.cjs': NODE_REPORTER,
    'vitest/dist/cli.mjs': "process.stdout.write(typeof globalThis[Symbol.for('pawl.vitest')]?.begin)",
  });
  const options = { cwd: folder, env: { PAWL_GRADING: folder, PAWL_WORKTREE: folder } };
  const output = execFileSync(
    process.execPath,
    ['-r', './preload.cjs', 'vitest/dist/cli.mjs', 'run'],
    options,
  );
  expect(String(output)).toBe('function');
});
