import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { loadProject } from '#formats/project';
import { conversation, lines } from '#formats/transcripts/testing/rows';
import { BARE_ENV, BIN, pawl } from './support/cli.js';
import { tempFolder, tempRepository, writeFiles } from './support/files.js';
import { projectFiles } from './support/projects.js';
import { findProgram, requires } from './support/requires.js';
import { startServer } from './support/server.js';

const server = await startServer({ slots: 0 });
const env = { PAWL_URL: server.url, PAWL_TOKEN: server.token, PAWL_HOME: server.home };

it("init takes the starter's tasks, but not the demo's rules and checks", async () => {
  const cwd = tempRepository({ 'AGENTS.md': '- Use tabs.\n' });
  const { json, stderr } = await pawl({ cwd, env }, 'init', '--starter', '--run', 'true', '--json');
  expect(json, stderr).toMatchObject({ taken: ['AGENTS.md'] });
  const { registration, suiteDir } = await loadProject(path.join(cwd, 'pawl.yaml'));
  expect(registration.checks).toBeUndefined();
  expect(registration.tasks.map(({ id }) => id)).toEqual(readdirSync(suiteDir).toSorted());
  expect(registration.tasks).toHaveLength(45);
});

it('init, at a terminal, goes from past sessions to a finding, and prices the next step', async (context) => {
  requires(context, findProgram('script'), 'the program `script`, from util-linux');
  const cwd = tempRepository({ 'AGENTS.md': '- Run `npm test` before you finish.\n- Be brief.\n' });
  const edit = { tool: 'Edit', input: { file_path: `${cwd}/a.js`, old_string: 'one', new_string: 'two' } };
  const session = conversation(['Fix it.', edit, { say: 'Done.' }, 'no, you forgot to run the tests'], {
    cwd,
  });
  const HOME = tempFolder({ [`.claude/projects/${cwd.replace(/\W/g, '-')}/one.jsonl`]: lines(session) });

  const terminal = execa('script', ['-qec', `"${BIN}" init --agent builtin`, '/dev/null'], {
    cwd,
    env: { ...BARE_ENV, ...env, HOME, NO_COLOR: '1' },
    extendEnv: false,
  });
  terminal.stdout.on('data', (chunk) => String(chunk).includes('[y/N]') && terminal.stdin.write('y\n'));
  const { stdout } = await terminal;
  expect(stdout).toMatch(/Instructions: +2 rules, about \d+ tokens[^]*Past sessions: +1\b/);
  expect(stdout).toMatch(/Correction: .*you forgot to run the tests/);
  expect(stdout).toMatch(/npm-test +Run `npm test` before you finish\. +0 +1 /);
  expect(stdout).toMatch(
    /pawl rules test .*60 to 120 trials, about \$\d+ to \$\d+[^]*ANTHROPIC_API_KEY is not set/,
  );
});

it("doctor finds an agent's missing program and a task's broken solution", async () => {
  const cwd = tempRepository(projectFiles({ agent: { kind: 'command', run: 'no-such-agent --yes' } }));
  writeFiles(cwd, { 'suite/holdout-0/solution/answer.txt': 'still wrong\n' });
  expect(await pawl({ cwd, env }, 'doctor')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(
      /FAULT +Session .*no-such-agent.*\nFAULT +Grader +holdout-0: solution fails/,
    ),
  });
});

it('doctor gives an agent that could spend no way to do so', async () => {
  const notes = tempFolder();
  let calls = 0;
  const provider = createServer((_request, response) => response.end(String(++calls))).listen(0, '127.0.0.1');
  onTestFinished(() => void provider.close());
  await once(provider, 'listening');
  const host = `127.0.0.1:${(provider.address() as AddressInfo).port}`;
  const run = `touch ${notes}/ran; node -e "fetch('http://${host}')"`;
  const agent = { kind: 'command', run, network: [host], mounts: [{ path: notes, writable: true }] };
  const place = { cwd: tempRepository(projectFiles({ agent })), env };
  expect((await pawl(place, 'doctor')).exitCode).toBe(0);
  expect([calls, readdirSync(notes)]).toEqual([0, []]);

  await server.platform.startWorker(1);
  await pawl(place, 'eval', 'run', 'holdout-0');
  expect([calls, readdirSync(notes)], 'in a trial it has both').toEqual([1, ['ran']]);
});
