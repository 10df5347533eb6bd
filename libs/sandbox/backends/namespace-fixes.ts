import { readFile } from 'node:fs/promises';
import { messageOf } from '#core/errors';
import { realPathOf } from '../host.js';
import { MissingProgramError } from '../programs.js';

const INSTALL_BUBBLEWRAP = 'Install bubblewrap (apt install bubblewrap, or dnf install bubblewrap).';

async function kernelSetting(name: string): Promise<string> {
  return (await readFile(`/proc/sys/${name}`, 'utf8').catch(() => '')).trim();
}

/** What to do when a back end that is built on Linux's user namespaces fails to start. */
export async function fixForNamespaces(error: unknown): Promise<string> {
  if (error instanceof MissingProgramError) {
    return ['bwrap', 'perl'].includes(error.program)
      ? INSTALL_BUBBLEWRAP
      : `Install util-linux, and put its ${error.program} on PATH.`;
  }
  const problem = messageOf(error);
  if (problem.includes('Unknown option')) return 'This level needs bubblewrap 0.8 or later.';
  if (problem.includes('unrecognized option'))
    return `This level needs util-linux 2.36. ${INSTALL_BUBBLEWRAP}`;
  if (/bash: (No such file|not found)|bash ENOENT|failed to execute bash/.test(problem))
    return 'Install bash.';
  if ((await realPathOf('/.dockerenv')) ?? (await realPathOf('/run/.containerenv'))) {
    return 'Let the container make namespaces: run it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.';
  }
  if ((await kernelSetting('kernel/apparmor_restrict_unprivileged_userns')) === '1') {
    return 'AppArmor restricts user namespaces here, as on Ubuntu 24.04. Install bubblewrap and give it the profile in docs/reference/sandbox.md, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0';
  }
  if ((await kernelSetting('kernel/unprivileged_userns_clone')) === '0') {
    return 'Allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1';
  }
  return 'Allow user namespaces: sudo sysctl user.max_user_namespaces=15000';
}
