import { cp, readdir } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { PACKAGE_ROOT } from '#core/package-root';

export const STARTER_SUITE = fileURLToPath(new URL('eval-suites/starter', PACKAGE_ROOT));

/** The demo's instructions and their checks stay behind: they would measure rules that another project doesn't have. */
export async function copyStarterTasks(suiteDir: string): Promise<void> {
  for (const entry of await readdir(STARTER_SUITE, { withFileTypes: true }))
    if (entry.isDirectory())
      await cp(path.join(STARTER_SUITE, entry.name), path.join(suiteDir, entry.name), { recursive: true });
}
