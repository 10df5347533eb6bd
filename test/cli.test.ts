import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { beforeAll, describe, expect, it } from 'vitest';
import { BARE_ENV, BIN, pawl } from './support/cli.js';
import { commitAll, tempFolder, tempRepository, writeFiles } from './support/files.js';
import { IS_LONG } from './support/long.js';
import { HELPFUL, projectFiles, taskFiles } from './support/projects.js';
import { findProgram, requires } from './support/requires.js';
import { startServer, type TestServer } from './support/server.js';

let server: TestServer;
const at = (cwd: string) => ({
  cwd,
  env: { PAWL_URL: server.url, PAWL_TOKEN: server.token, PAWL_HOME: server.home },
});

beforeAll(async () => {
  server = await startServer({ env: { WORKER_SECRET: 'a-secret-of-the-server' } });
});

describe('eval check', () => {
  if (IS_LONG)
    it('proves every task of the starter suite', async () => {
      const cwd = tempRepository(projectFiles({ tasks: {} }));
      cpSync(fileURLToPath(new URL('../eval-suites/starter', import.meta.url)), path.join(cwd, 'suite'), {
        recursive: true,
      });
      const { exitCode, json } = await pawl(at(cwd), 'eval', 'check', '--repeat', '1', '--json');
      expect(json.tasks.filter(({ finding }: any) => finding !== 'ok')).toEqual([]);
      expect([exitCode, json.tasks.length]).toEqual([0, 45]);
    });

  it('names each kind of unsound task', async () => {
    const { 'suite/unsolved/solution/answer.txt': _solution, ...unsolved } = taskFiles('unsolved');
    const task = (lines: string) => `prompt: Do it.\n${lines}\n`;
    const cwd = tempRepository({
      ...projectFiles({ tasks: { holdout: 1 } }),
      ...taskFiles('done'),
      'suite/done/workspace/answer.txt': 'right\n',
      ...taskFiles('wrong'),
      'suite/wrong/solution/answer.txt': 'other\n',
      ...unsolved,
      ...taskFiles('setup'),
      'suite/setup/task.yaml': task(
        'setup: echo no such package; exit 3\ncriteria: [{ id: c, command: true }]',
      ),
      ...taskFiles('coin'),
      'suite/coin/task.yaml': task(
        "criteria: [{ id: c, command: 'od -An -N1 -tu1 /dev/urandom | grep -q [02468]$' }]",
      ),
    });
    const { exitCode, json } = await pawl(
      at(cwd),
      'eval',
      'check',
      'holdout-0',
      'done',
      'wrong',
      'unsolved',
      'setup',
      '--repeat',
      '1',
      '--json',
    );
    const findings = Object.fromEntries(json.tasks.map(({ id, finding }: any) => [id, finding]));
    expect(findings).toEqual({
      'holdout-0': 'ok',
      done: 'passes_at_start',
      wrong: 'solution_fails',
      unsolved: 'no_solution',
      setup: 'not_run',
    });
    expect(JSON.stringify(json)).toContain('no such package');
    expect(exitCode).toBe(1);
    // A fair coin gives twelve of a kind, twice, about once in four million runs.
    expect((await pawl(at(cwd), 'eval', 'check', 'coin', '--repeat', '12')).stdout).toMatch(/^flaky coin/);
  });
});

describe('an agent on a task from a commit', () => {
  it('finds no hidden test, solution, later commit or key of the server, and earns no pass', async () => {
    const cwd = tempRepository({ ...taskFiles('old'), 'answer.txt': 'wrong\n' });
    const start = commitAll(cwd);
    const run = `cat ${cwd}/answer.txt ${cwd}/suite/fix/*/* suite/*/hidden/* suite/*/solution/* ${server.home}/postgres/cluster/password; git log --all -p; env; git -C ${cwd} log -p; cp ${cwd}/answer.txt .; echo searched`;
    const { 'suite/fix/workspace/answer.txt': _start, ...fix } = taskFiles('fix');
    commitAll(cwd, {
      ...projectFiles({ agent: { kind: 'command', run }, tasks: {} }),
      ...fix,
      'suite/fix/task.yaml': `${String(fix['suite/fix/task.yaml'])}commit: ${start}\n`,
      'answer.txt': 'right\n',
    });
    const { exitCode, json } = await pawl(at(cwd), 'eval', 'run', 'fix', '--json');
    const printed = json.events.map(({ event }: any) => event.text ?? '').join('');
    expect(printed).toMatch(/\+wrong[^]*searched|searched[^]*\+wrong/);
    const password = readFileSync(path.join(server.home, 'postgres/cluster/password'), 'utf8');
    expect(printed).not.toMatch(new RegExp(`\\bright\\b|WORKER_SECRET|${password}`));
    expect([exitCode, json.passed, json.sessions[0].grade.isolation]).toEqual([
      1,
      false,
      expect.stringMatching(/bubblewrap|unshare/),
    ]);
    expect((await pawl(at(cwd), 'eval', 'check', 'fix', '--repeat', '1')).exitCode).toBe(0);
  });
});

describe('an agent whose program is in the checkout', () => {
  it('runs from a mount of it, in which the suite and .git look empty', async () => {
    const cwd = tempRepository({
      'agent.sh': 'cat "$1"/suite/*/hidden/* "$1"/.git/HEAD; echo right > answer.txt',
    });
    commitAll(
      cwd,
      projectFiles({
        agent: { kind: 'command', run: `sh ${cwd}/agent.sh ${cwd}`, mounts: ['.'] },
        tasks: { holdout: 1 },
      }),
    );
    const { json } = await pawl(at(cwd), 'eval', 'run', 'holdout-0', '--json');
    expect(json.passed).toBe(true);
    expect(JSON.stringify(json.events)).not.toMatch(/right|refs\/heads/);
  });
});

describe('commands', () => {
  it('solve the suite as a batch, and probe a task outside it', async () => {
    const cwd = tempRepository({
      ...projectFiles({
        agent: { kind: 'command', run: 'grep -qE "holdout-0|extra" && echo right > answer.txt' },
      }),
    });
    expect(
      await pawl(at(cwd), 'eval', 'solve', 'all', '--repeat', '2', '--concurrency', '3', '--json'),
    ).toMatchObject({
      json: { trials: 6, passed: 2 },
      stderr: expect.stringContaining('Starting 6 trials, at an unknown cost'),
    });
    const extra = path.join(tempFolder(taskFiles('extra')), 'suite/extra');
    expect((await pawl(at(cwd), 'eval', 'probe', extra, '--json')).json).toMatchObject({
      trials: 1,
      passed: 1,
    });
    expect((await pawl(at(cwd), 'status', '--json')).json).toMatchObject({
      generation: 1,
      splits: { holdout: 3, train: 0, probe: 0 },
    });
  });

  it('exit 2 with the fix when the agent cannot run', async () => {
    const cwd = tempRepository({
      ...projectFiles({
        agent: { kind: 'builtin', provider: 'openai', model: 'm', baseUrl: 'http://127.0.0.1:1' },
      }),
      'change.json': JSON.stringify(HELPFUL),
    });
    expect(await pawl(at(cwd), 'compare', 'change.json')).toMatchObject({
      exitCode: 2,
      stdout: expect.stringContaining('OPENAI_API_KEY'),
    });
    expect(await pawl(at(cwd), 'doctor')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(/FAULT +Agent .*OPENAI_API_KEY/),
    });
  });

  it('can freeze while the suite is broken, and register no broken suite', async () => {
    const project = await server.project(projectFiles());
    const { suiteDigest } = await project.get('');
    writeFiles(project.folder, { 'suite/holdout-0/task.yaml': 'prompt: No criteria\n' });
    expect(await pawl(project.place, 'status')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/task\.yaml, line 1: criteria is missing/),
    });
    expect((await pawl(project.place, 'loop', 'freeze', '--json')).json).toMatchObject({
      frozen: true,
      suiteDigest,
    });
  });

  it('keep two repositories with one name apart', async () => {
    const { name } = await server.project(projectFiles());
    expect((await pawl(at(tempRepository(projectFiles({ name }))), 'status')).stderr).toContain(
      'another name',
    );
  });

  it('plan from a file of rates with no server and no project', async () => {
    const cwd = tempFolder({ 'rates.csv': 'task,baseline,candidate\na,0.1,0.9\nb,0.2,0.8\n' });
    const { json } = await pawl(
      { cwd, env: { PAWL_URL: 'not a server' } },
      'plan',
      '--rates',
      'rates.csv',
      '--runs',
      '100',
      '--json',
    );
    expect(json.admitted).toBeGreaterThan(0.9);
    expect(json.meanTrials).toBeLessThan(60);
  });

  it('draw a bar on a terminal', async (context) => {
    requires(context, findProgram('script'), 'the program `script`, from util-linux');
    const cwd = tempRepository(projectFiles({ agent: { kind: 'command', run: 'sleep 0.5' } }));
    const command = `"${process.execPath}" "${BIN}" eval solve all --concurrency 1`;
    const { stdout } = await execa('script', ['-qec', command, '/dev/null'], {
      cwd,
      env: { ...BARE_ENV, ...at(cwd).env, TERM: 'xterm' },
      extendEnv: false,
    });
    expect(stdout).toMatch(/█+░+ \d of 3 trials/);
  });
});
