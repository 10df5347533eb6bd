import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { storable } from '#core/text';
import { temporaryFolder } from '#sandbox/testing/test-sandbox';
import { requireSandbox } from './testing/confined.js';
import { testRunner } from './testing/run-task.js';

requireSandbox();

const workspace = { '.gitignore': '*.log\n', text: 'one\r\n', gone: 'x', 'was/folder': 'x', script: 'x' };
const DESCRIBE = `find . -type f -print0 | sort -z | xargs -0 cksum; find . -type l -o -type f -perm -u+x | sort`;

test('a patch, with its follow-up, gives back the same files on another copy', async () => {
  const { ask } = await testRunner();
  const work = [
    `printf 'two\\r\\n' >>text; rm -r gone was; printf '\\0\\1' >was; printf 'caf\\351\\n' >latin; chmod +x script`,
    `(seq 5000; printf '\\0') >late-nul; ln -s text link; mkdir -p sub gone; touch 'sub/é "q"' $'\\xff' gone/empty; echo 3 >>text`,
  ];
  const first = await ask(workspace, { agent: `${work[0]}; git commit -qam Work; touch debug.log` });
  const second = await ask(workspace, { agent: `${work[1]}; git init -q sub`, startPatch: first.patch });
  expect(second).toMatchObject({ stopReason: 'completed', omittedPaths: [], patch: storable(second.patch) });

  const after = async (script: string) =>
    execFileSync('bash', ['-ec', `${script}; ${DESCRIBE}`], {
      cwd: await temporaryFolder(workspace),
      input: script === 'git apply' ? second.patch : '',
      stdio: 'pipe',
    });
  expect((await after('git apply')).toString('latin1')).toBe(
    (await after(work.join('; '))).toString('latin1'),
  );
});

test('a patch holds no secret, even in a binary file, and names what it lacks', async () => {
  const { ask } = await testRunner({ env: { TOKEN: 'very-secret-value' } });
  const run = `printf '\\0%s' "$TOKEN" >binary; truncate -s 1G huge`;
  const { patch, omittedPaths } = await ask({}, { agent: { kind: 'command', run, env: { TOKEN: null } } });
  expect(omittedPaths).toEqual(['huge']);
  const content = execFileSync('sh', ['-c', 'git apply; cat binary'], {
    cwd: await temporaryFolder(),
    input: patch,
  });
  expect(content.toString()).toBe('\0[redacted]');
});

test('a start patch that does not apply is refused', async () => {
  const { ask } = await testRunner();
  await expect(ask({}, { startPatch: 'nonsense\n' })).rejects.toThrow(/patch does not apply/);
});
