import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Engine } from '../images/engine.js';

const CLONE_NEWUSER = 0x10000000;
const WITH_FLAGS = ['clone', 'unshare'];
/** No filter can read its flags. Programs fall back on `clone` when it seems not to exist. */
const CLONE3 = 'clone3';
const ENOSYS = 38;

interface Profile {
  syscalls: { names: string[]; action: string; errnoRet?: number; args?: object[] }[];
}

/**
 * The options of `run` that keep a command from making a user namespace. Docker's filter on system calls does so by itself.
 * Podman's does not, so this writes a narrower copy of it to the folder.
 */
export function withoutUserNamespaces({ seccompProfile }: Engine, folder: string): string[] {
  if (!seccompProfile || !existsSync(seccompProfile)) return [];
  const profile = JSON.parse(readFileSync(seccompProfile, 'utf8')) as Profile;
  const isOther = (name: string): boolean => name !== CLONE3 && !WITH_FLAGS.includes(name);
  profile.syscalls = profile.syscalls
    .map((rule) => ({ ...rule, names: rule.names.filter(isOther) }))
    .filter(({ names }) => names.length > 0);
  const flagIs = (valueTwo: number): object[] => [
    { index: 0, op: 'SCMP_CMP_MASKED_EQ', value: CLONE_NEWUSER, valueTwo },
  ];
  profile.syscalls.push(
    { names: WITH_FLAGS, action: 'SCMP_ACT_ALLOW', args: flagIs(0) },
    { names: WITH_FLAGS, action: 'SCMP_ACT_ERRNO', args: flagIs(CLONE_NEWUSER) },
    { names: [CLONE3], action: 'SCMP_ACT_ERRNO', errnoRet: ENOSYS },
  );
  const file = join(folder, 'seccomp.json');
  writeFileSync(file, JSON.stringify(profile));
  return ['--security-opt', `seccomp=${file}`];
}
