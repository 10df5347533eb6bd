import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { tempFolder } from '../../../../test/support/files.js';
import { NODE_REPORTER } from './node.js';

/** What an expression gives in the main file of that version. */
function inVitest(version: string, expression: string) {
  const folder = tempFolder({
    'preload.cjs': NODE_REPORTER,
    'vitest/package.json': JSON.stringify({ version }),
    'vitest/dist/cli.mjs': `process.stdout.write(${expression})`,
  });
  const options = { cwd: folder, env: { PAWL_GRADING: folder, PAWL_WORKTREE: folder } };
  return String(
    execFileSync(process.execPath, ['-r', './preload.cjs', 'vitest/dist/cli.mjs', 'run'], options),
  );
}

test("the second process of an old Vitest has what Pawl's reporter calls", () =>
  expect(inVitest('0.10.0', "typeof globalThis[Symbol.for('pawl.vitest')]?.begin")).toBe('function'));

test('a Vitest that would hang on a reporter is given none', () =>
  expect(inVitest('0.9.4', 'process.argv.slice(2).join()')).toBe('run'));
