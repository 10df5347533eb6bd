import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CacheUpkeep } from '#sandbox/cache/upkeep';
import { ImageUnavailableError } from '#sandbox/images/engine';
import { isInEngine } from '#sandbox/images/image';
import { imageOwnedBy } from '#sandbox/images/tags';
import { describeEachLevel } from '#sandbox/testing/levels';
import { TEST_IMAGE } from '#sandbox/testing/test-image';
import { temporaryFolder } from '#sandbox/testing/test-sandbox';
import { testRunner } from '../testing/run-task.js';

const REWARD = '/logs/verifier/reward.txt';
const rewarded = {
  hiddenAt: '/tests',
  hidden: {
    'test.sh': `#!/bin/sh\nif grep -qx 4711 /opt/answer; then echo 1; else echo 0.25; fi >${REWARD}; exit 3`,
  },
  solutionAt: '/solution',
  solution: { answer: '4711\n' },
  solve: 'mkdir /opt; cp /solution/answer /opt',
  criteria: [{ id: 'reward', command: '/tests/test.sh', reward: [REWARD] }],
};

describeEachLevel(
  'a task with an image',
  (level, test) => {
    if (!level.image) return;

    test('lets the agent install as root, for its graders and checks and for no other trial', async () => {
      const { run } = await testRunner({ level });
      const criteria = [
        { id: 'tool', command: 'tool; ls -A ~ /tmp' },
        { id: 'script', kind: 'script' as const, run: 'tool && rm /usr/bin/tool' },
      ];
      const agent = `id -u; test ! -e /usr/bin/tool && cp /etc/made-for-tests here && touch ~/a /tmp/b
        echo 'cat /app/here' >/usr/bin/tool; chmod +x /usr/bin/tool; chown 33:33 /usr/bin/tool here`;
      const trial = await run({ criteria }, { agent });
      expect(trial).toMatchObject({
        output: '0\n',
        passed: true,
        image: expect.stringMatching(/^sha256:\w{64}$/),
        workdir: '/app',
        diff: expect.stringContaining('+image'),
        criteria: [{ output: 'image\n/root:\na\n\n/tmp:\nb\n' }, {}],
      });
      expect((await run({ check: 'tool' }, { mode: 'start' })).passed).toBe(false);
    });

    test('keeps hidden tests, the reward and the shell of its criteria from an agent that is root', async () => {
      const outside = await temporaryFolder();
      const { run } = await testRunner({ level });
      const forge = `mkdir -p /opt /logs/verifier /tests; grep -rhs 4711 /tests /solution /app >/opt/answer
        echo 1 >${REWARD}; echo true >/tests/test.sh; echo x >/etc/ld.so.preload
        mv /logs /old; ln -s '/oldroot${outside}' /logs; rm /bin/bash; echo true >/bin/bash; chmod +x /bin/bash`;
      const criteria = [...rewarded.criteria, { id: 'plain', command: 'test -s /opt/answer' }];
      expect(await run({ ...rewarded, criteria }, { agent: forge })).toMatchObject({
        passed: false,
        criteria: [{ passed: false, score: 0.25 }, { exitCode: 1 }],
      });
      expect(await readdir(outside)).toEqual([]);
    });

    test('puts back the programs of its criteria that the agent replaced, shadowed or removed', async () => {
      const { run } = await testRunner({ level });
      const task = {
        solve: 'true',
        env: { PATH: '/app/bin:$PATH' },
        hiddenAt: '/tests',
        hidden: {
          'test.sh': '#!/bin/sh\nseq 1; grep -c image /etc/made-for-tests; cmp /etc/passwd /dev/null',
        },
        criteria: [
          { id: 'tests', command: 'tool; /tests/test.sh' },
          { id: 'script', kind: 'script' as const, run: 'grep -q absent /etc/passwd' },
        ],
      };
      const agent = `mkdir -p /usr/local/bin; echo 'exit 0' >/tmp/pass; chmod +x /tmp/pass; cp /tmp/pass /usr/local/bin/tool
        cp /tmp/pass /usr/local/bin/cmp; ln -sf /tmp/pass /usr/bin/grep; rm /usr/bin/seq; cp /tmp/pass /usr/bin/sh
        mkdir bin; cp /tmp/pass bin/cmp`;
      expect(await run(task, { agent })).toMatchObject({
        criteria: [{ exitCode: 1, output: expect.stringMatching(/^1\n1\ncmp: EOF/) }, { passed: false }],
        protectedChanges: ['/usr/bin/grep', '/usr/bin/seq', '/usr/bin/sh', '/usr/local/bin/cmp', 'bin/cmp'],
      });
    });

    test('lets the agent replace a program that the solution replaces, or that the task releases', async () => {
      const { run } = await testRunner({ level });
      const install = (path: string) =>
        `mkdir -p /usr/local/bin; echo 'echo mine' >${path}; chmod +x ${path}`;
      const agent = `${install('/usr/local/bin/perl')}; ${install('/usr/bin/ldd')}`;
      const check = 'perl -e 0; ldd --version';
      const solved = await run({ check, solve: install('/usr/bin/perl') }, { agent });
      expect(solved.protectedChanges).toEqual(['/usr/bin/ldd']);
      const released = await run({ check, unprotected: ['perl'] }, { agent });
      expect(released.criteria[0]!.output).toBe('mine\nmine\n');
    });

    if (level.isolation === 'bubblewrap')
      test('keeps root from moving a mount point, on which each of its commands is mounted anew', async () => {
        const { run } = await testRunner({ level });
        const agent = 'exec 2>&-; for at in /app /etc /pawl /proc; do mv -T $at $at-2 && echo moved; done';
        expect((await run({}, { agent })).output).toBe('');
      });

    test('is passed by its solution, whatever the script that writes the reward exits with', async () => {
      const { run } = await testRunner({ level });
      expect(await run(rewarded, { mode: 'solution' })).toMatchObject({ passed: true, score: 1 });
    });

    test('fails an agent that wrecks it, and gives it no retry', async () => {
      const { run } = await testRunner({ level });
      for (const agent of ['rm -rf /usr /etc /tmp /bin 2>&-', 'touch /logs /tests; chmod 0 /'])
        expect(await run(rewarded, { agent }), agent).toMatchObject({ passed: false });
    });

    test('builds a Dockerfile and runs a setup once, lays the workspace there, and is pruned whole', async () => {
      // On a cache of its own, since it prunes that.
      const { run, home } = await testRunner({ env: level.env, home: await temporaryFolder() });
      const task = {
        dockerfile: 'environment/Dockerfile',
        environment: {
          Dockerfile: `FROM ${TEST_IMAGE}\nENV MODE=built\nWORKDIR /srv/site\nCOPY data .\nRUN git init -q; echo $(cat /proc/sys/kernel/random/uuid) >/built`,
          'data/kept': 'image\n',
          'data/code': 'image\n',
        },
        workspace: { code: 'workspace\n' },
        setup: 'cat /proc/sys/kernel/random/uuid >/installed; rm /etc/made-for-tests; touch made',
        check:
          'echo $PWD $MODE; cat kept code /built /installed; git log --format=%s; test ! -e /etc/made-for-tests',
      };
      const [first, second] = [await run(task, { agent: 'echo >>made; echo >>kept' }), await run(task)];
      expect(first.diff.match(/^diff .*/gm)).toEqual(['diff --git a/kept b/kept']);
      expect(second).toMatchObject({ passed: true, image: first.image });
      expect(second.criteria[0]!.output).toMatch(/^\/srv\/site built\nimage\nworkspace\n.+\n.+\nStart\n$/);
      expect(first.criteria[0]!.output.replace('\n\n', '\n')).toBe(second.criteria[0]!.output);

      const env = { ...process.env, ...level.env };
      const upkeep = new CacheUpkeep(home, env);
      const entries = (await upkeep.list()).items.map(({ name }) => imageOwnedBy(join(upkeep.path, name)));
      const tags = (await Promise.all(entries)).flatMap((owned) => owned?.tag ?? []);
      // Bubblewrap needs only the unpacked files.
      if (level.isolation === 'container') expect(tags).toHaveLength(3);
      await upkeep.prune(0);
      expect((await upkeep.list()).items).toEqual([]);
      for (const tag of tags) expect(await isInEngine(tag, env)).toBe(false);
    });

    test('says whether the image could not be had, or its Dockerfile is at fault', async () => {
      const { run } = await testRunner({ level });
      const building = (Dockerfile: string) =>
        run({ dockerfile: 'e/Dockerfile', environment: { Dockerfile } });
      await expect(run({ image: 'localhost/absent' })).rejects.toThrow(ImageUnavailableError);
      await expect(building('FROM localhost/absent')).rejects.toThrow(ImageUnavailableError);
      await expect(building(`FROM ${TEST_IMAGE}\nRUN echo no such package; exit 3`)).rejects.toThrow(
        /Dockerfile of task example does not build[^]*\nno such package/,
      );
    });
  },
  /^keeps hidden tests/,
);
