import { expect, test } from 'vitest';
import { chooseIsolation } from './probe.js';
import { describeEachLevel } from '../testing/levels.js';
import { temporaryFolder, TEST_CACHE, workingLevel } from '../testing/test-sandbox.js';
import { requires } from '../../../test/support/requires.js';

describeEachLevel('the probe', ({ isolation: level, hasOwnRoot }, test) => {
  if (hasOwnRoot) return;

  test('gives the reason and a fix where the kernel refuses namespaces', async () => {
    const refusal = '#!/bin/sh\necho "No permissions to create new namespace" >&2; exit 1';
    const bin = await temporaryFolder({ bwrap: refusal, unshare: refusal });
    const env = { PATH: `${bin}:${process.env.PATH}`, PAWL_SANDBOX: level };
    await expect(chooseIsolation(env, TEST_CACHE)).rejects.toThrow(
      new RegExp(`\n${level}: .*No permissions to create new namespace\\. .*(sysctl|--security-opt)`),
    );
  });
});

test('passes over a bubblewrap that is too old, and says so if asked for it', async (context) => {
  requires(context, await workingLevel('unshare'), 'a working unshare sandbox');
  const bwrap = '#!/bin/sh\necho "bwrap: Unknown option --disable-userns" >&2; exit 1';
  const PATH = `${await temporaryFolder({ bwrap })}:${process.env.PATH}`;
  expect(await chooseIsolation({ PATH }, TEST_CACHE)).toBe('unshare');
  await expect(chooseIsolation({ PATH, PAWL_SANDBOX: 'bubblewrap' }, TEST_CACHE)).rejects.toThrow(
    'needs bubblewrap 0.8',
  );
});

test('names what to install where no level can run', async () => {
  await expect(chooseIsolation({ PATH: await temporaryFolder() })).rejects.toThrow(
    /\nbubblewrap: .*(Install bubblewrap|Linux).*\nunshare: .*(Install util-linux|Linux).*\ncontainer: .*Install and start podman or docker/,
  );
});

test('PAWL_SANDBOX cannot turn the sandbox off', async () => {
  await expect(chooseIsolation({ PAWL_SANDBOX: 'none' })).rejects.toThrow(
    /Set it to bubblewrap, unshare or container/,
  );
});
