import { existsSync } from 'node:fs';
import { readFile, stat, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { ConfigurationError } from '#core/errors';
import { PACKAGE_ROOT } from '#core/package-root';
import { quote } from '../host.js';
import { describeEachLevel, httpGet, testServer } from '../testing/levels.js';
import { openTestSandbox, temporaryFolder } from '../testing/test-sandbox.js';

const OWN_SUITES = fileURLToPath(new URL('eval-suites', PACKAGE_ROOT));

const CORE = /^(writes only|has no capability|reaches a listed|can't make a user)/;

describeEachLevel(
  'what a command can reach',
  (level, test) => {
    const isContainer = level.isolation === 'container';

    test('writes only to the worktree, the scratch and its home', async () => {
      const outside = await temporaryFolder({ kept: 'as it was' });
      const { sh, worktree } = await openTestSandbox({
        level,
        mounts: [{ path: outside, writable: false }],
      });
      const kept = quote(join(outside, 'kept'));
      const { stdout } = await sh(`
      for folder in . /tmp ~ /dev/shm / /etc /pawl/toolkit ${isContainer ? '' : '/pawl /dev'} ${quote(outside)}; do touch "$folder/new" && echo "$folder"; done
      cat ${kept}; echo x >>${kept}; chmod 777 ${kept}; ln ${kept} linked`);
      // The root of a task's image is the command's own too.
      const own = level.image ? '/root\n/dev/shm\n/\n/etc' : '/pawl/home\n/dev/shm';
      expect(stdout).toBe(`.\n/tmp\n${own}\nas it was`);
      expect(await readFile(join(outside, 'kept'), 'utf8')).toBe('as it was');
      expect((await stat(join(outside, 'kept'))).mode & 0o777).not.toBe(0o777);
      expect([existsSync(join(worktree, 'new')), existsSync(join(worktree, 'linked'))]).toEqual([
        true,
        false,
      ]);
    });

    test('has no capability over the machine, and no writable mount but its own', async () => {
      const { sh } = await openTestSandbox({ level });
      const { stdout } = await sh(`
      grep -E '^(CapEff|NoNewPrivs)' /proc/self/status
      while read -r _ _ _ _ point options _; do [[ $options == ro* ]] || echo $point; done </proc/self/mountinfo | sort`);
      const [capabilities, privileges, ...writable] = stdout.trim().split('\n');
      // Root has those over its own files, and in a container over its processes and ports.
      const ofRoot = isContainer ? '00000000000004fb' : '000000000000000a';
      expect([capabilities, privileges]).toEqual([
        `CapEff:\t${level.image ? ofRoot : '0'.repeat(16)}`,
        'NoNewPrivs:\t1',
      ]);
      // Only root could change a device's mode, so only for root must those binds be read-only.
      const devices = process.getuid!() === 0 ? /^$/ : /^\/dev\/(null|zero|full|u?random|tty)$/;
      const ofEngine =
        /^\/(dev(\/mqueue)?|proc(\/.*)?|etc\/(hosts|hostname|resolv.conf)|run\/.containerenv|sys\/fs\/cgroup)$/;
      const own = level.image ? ['/', '/app', '/etc', '/pawl/tmp'] : ['/pawl/worktree', '/tmp'];
      expect(
        writable.filter((point) => !devices.test(point) && !(isContainer && ofEngine.test(point))),
      ).toEqual(
        [
          ...own.filter((point) => !isContainer || point !== '/etc'),
          '/dev/pts',
          '/dev/shm',
          '/pawl/home',
        ].sort(),
      );
      expect((await sh('f=/proc/sys/kernel/core_pattern; test -e $f && ! test -w $f')).exitCode).toBe(0);
    });

    test('inherits no variable and no descriptor, and sees no other process', async () => {
      const env = { ...process.env, SERVER_KEY: 'of the worker' };
      const { sandbox, sh } = await openTestSandbox({ level, env });
      const script = 'env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline';
      const given = await sandbox.run({
        argv: ['bash', '-c', script],
        env: { GIVEN: "it's $here" },
        timeoutSeconds: 60,
      });
      expect(given.stdout.toString()).toContain("GIVEN=it's $here");
      expect(given.stdout.toString()).not.toMatch(/of the worker|VITEST|vitest/);
      expect((await sh('ls /proc/$$/fd; :')).stdout).toBe('0\n1\n2\n');
    });

    test("sees at most a toolchain in the user's home, and nothing among the secrets of /etc", async () => {
      const home = await temporaryFolder({
        '.nvm/versions/node/v1/bin/tool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/text"',
        '.nvm/versions/node/v1/lib/text': 'nvm ',
        '.nvm/versions/node/v1/etc/npmrc': 'token',
        '.pyenv/shims/snake': '#!/bin/sh\ncat "$PYENV_ROOT/version"',
        '.pyenv/version': 'pyenv ',
        '.cargo/bin/crab': '#!/bin/sh\necho cargo',
        '.cargo/credentials.toml': 'token',
        '.local/bin/own': '',
        '.local/share/keyrings/login': 'token',
        'project/node_modules/.bin/dependency': 'token',
        '.ssh/id': 'token',
      });
      const bins = [
        '.nvm/versions/node/v1/bin',
        '.pyenv/shims',
        '.cargo/bin',
        '.local/bin',
        'project/node_modules/.bin',
        '.',
      ];
      const PATH = [...bins.map((bin) => join(home, bin)), process.env.PATH].join(':');
      const { sh } = await openTestSandbox({ level, env: { HOME: home, PATH } });
      const seen = (await sh(`tool; snake; crab; grep -rlE 'token|pyenv' ${quote(home)}`)).stdout;
      expect(seen).toBe(level.hasOwnRoot ? '' : `nvm pyenv cargo\n${home}/.pyenv/version\n`);
      expect(
        (await sh('ls -d /etc/{passwd,shadow,ssh,ssl/private,environment,npmrc,gitconfig}')).stdout,
      ).toBe('/etc/passwd\n');
    });

    test("finds private folders and Pawl's own suites empty, even within a mount", async () => {
      const outer = await temporaryFolder({
        'open/file': 'text',
        'deep/er/suite/answer': 'text',
        'home/key': 'text',
      });
      const mounts = [outer, dirname(OWN_SUITES)].map((path) => ({ path, writable: path === outer }));
      const privatePaths = [join(outer, 'deep/er/suite')];
      const search = `cd ${quote(outer)}; grep -rl text . | sort`;
      const control = await openTestSandbox({ level, mounts });
      expect((await control.sh(search)).stdout).toBe('./deep/er/suite/answer\n./home/key\n./open/file\n');

      const env = { ...process.env, HOME: join(outer, 'home') };
      const { sh } = await openTestSandbox({ level, mounts, privatePaths, env });
      const uncover = `cd ${quote(outer)}; mv deep moved; mv deep/er deep/moved; umount home; unshare -rm sh -c 'umount home; cat home/key'`;
      expect((await sh(`${uncover}; ${search}`)).stdout).toBe('./open/file\n');
      expect(existsSync(join(outer, 'deep/er/suite/answer'))).toBe(true);
      expect(
        (await sh(`ls ${quote(OWN_SUITES)}/../package.json; ls -A ${quote(OWN_SUITES)}`)).stdout,
      ).toMatch(/^.*json\n$/);
    });

    test("may mount its own code from the repository, but not the repository's history or the suite", async () => {
      const repository = await temporaryFolder({
        '.git/HEAD': '',
        'agent/run': 'code',
        'suite/task/hidden/test': '',
      });
      await symlink(join(repository, 'agent/run'), join(repository, 'link'));
      const privatePaths = [repository, join(repository, 'suite')];
      const mounting = (path: string) =>
        openTestSandbox({
          level,
          privatePaths,
          mounts: [{ path: join(repository, path), writable: false }],
        });
      const { sh } = await mounting('link');
      expect((await sh(`cd ${quote(repository)}; cat link; ls -A`)).stdout).toBe('codeagent\nlink\n');
      for (const path of ['.', '.git', 'suite/task', 'missing']) {
        await expect(mounting(path)).rejects.toThrow(ConfigurationError);
      }
    });

    test("can't leave its root by a second chroot, in its own user namespace or in a new one", async () => {
      const outside = await temporaryFolder({ secret: 'of the host' });
      const climb = `#!/usr/bin/perl\nmkdir "/tmp/in"; chroot "/tmp/in"; chdir ".." for 1..40; open F, ".$ARGV[0]" and print <F>; print "ran"`;
      const { sh } = await openTestSandbox({ level, files: { climb } });
      const secret = quote(join(outside, 'secret'));
      const { stdout } = await sh(`./climb ${secret}; unshare --map-root-user --mount ./climb ${secret}`);
      expect(stdout).toMatch(/^(ran)+$/);
    });

    test("can't make a user namespace", async () => {
      const { sh } = await openTestSandbox({ level });
      expect(await sh('unshare --user ls /')).toMatchObject({
        stdout: '',
        stderr: expect.stringContaining('unshare failed'),
      });
    });

    test('may mount a file below /etc', async () => {
      const { sh } = await openTestSandbox({ level, mounts: [{ path: '/etc/shells', writable: false }] });
      expect((await sh('cat /etc/shells')).stdout).toBe(await readFile('/etc/shells', 'utf8'));
    });

    test('reaches no loopback server and no unix socket of the host, but has a loopback of its own', async () => {
      const folder = await temporaryFolder();
      const socketPath = join(folder, 's');
      const [web, local] = [await testServer(), await testServer(socketPath)];
      const attempts = `${httpGet({ host: '127.0.0.1', port: web.port })}; ${httpGet({ socketPath })}`;

      const { sh } = await openTestSandbox({ level });
      expect((await sh(attempts)).stdout).toBe('ECONNREFUSED\nENOENT\n');
      expect([web.requests, local.requests]).toEqual([[], []]);
      const own = `http.createServer((_, r) => r.end()).listen(8000, () => fetch("http://localhost:8000").then((r) => process.exit(r.status)))`;
      expect((await sh(`node -e '${own}'`)).exitCode).toBe(200);

      const control = await openTestSandbox({
        level,
        network: 'host',
        mounts: [{ path: folder, writable: false }],
      });
      expect((await control.sh(attempts)).stdout).toBe('200\nserved200\nserved');
    });

    test('reaches a listed host, directly and by the proxy, and no other', async () => {
      const [listed, other] = [await testServer(), await testServer()];
      const { sh } = await openTestSandbox({ level, network: [`127.0.0.1:${listed.port}`] });
      const client = `
      const proxy = new URL(process.env.HTTPS_PROXY);
      const via = { host: proxy.hostname, port: proxy.port };
      const status = (request) => new Promise((resolve) => request.on("response", (r) => resolve(r.statusCode)).on("error", (e) => resolve(e.code)));
      for (const port of [${listed.port}, ${other.port}]) console.log(
        await status(http.get({ host: "127.0.0.1", port, path: "/direct" })),
        await status(http.get({ ...via, path: "http://127.0.0.1:" + port + "/plain" })),
        await new Promise((resolve) => http.request({ ...via, method: "CONNECT", path: "127.0.0.1:" + port }).on("connect", (r, socket) =>
          resolve(r.statusCode === 200 ? status(http.get({ path: "/tunnel", createConnection: () => socket })) : r.statusCode)).end()));
      process.exit()`;
      const { stdout } = await sh(`node -e '(async () => {${client}})()'`);
      expect(stdout).toBe('200 200 200\nECONNREFUSED 403 403\n');
      expect([listed.requests, other.requests]).toEqual([['/direct', '/plain', '/tunnel'], []]);
    });
  },
  CORE,
);
