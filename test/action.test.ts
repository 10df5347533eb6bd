// Runs the steps of action.yml as a runner would, with a folder for GitHub's cache and a local server for its API.

import { cpSync, existsSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { BARE_ENV } from './support/cli.js';
import { atEnd, commitAll, git, tempFolder, tempRepository } from './support/files.js';
import { projectFiles } from './support/projects.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const action = parse(readFileSync(path.join(ROOT, 'action.yml'), 'utf8'));

async function startGitHub() {
  const comments = [{ id: 1, body: '<!-- pawl: compare --> A pasted mark.', user: { type: 'User' } }];
  async function answer(request: IncomingMessage, response: ServerResponse) {
    const route = `${request.method} ${request.url?.replace('/repos/owner/name/issues/', '').replace(/\?.*/, '')}`;
    const { body } = (request.method === 'GET' ? {} : await json(request)) as { body: string };
    if (request.headers.authorization !== 'Bearer made-up-token') response.statusCode = 401;
    else if (route === 'POST 7/comments')
      comments.push({ id: comments.length + 1, body, user: { type: 'Bot' } });
    else if (route.startsWith('PATCH comments/')) comments[Number(route.split('/')[1]) - 1]!.body = body;
    else if (route !== 'GET 7/comments') response.statusCode = 404;
    response.end(JSON.stringify(comments));
  }
  const server = createServer((request, response) => void answer(request, response));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  atEnd(() => server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, comments };
}

/** One run on a fresh clone, with nothing from the runs before but `cache`. */
async function runAction(origin: string, base: string, apiUrl: string, cache: string) {
  const event = JSON.stringify({ pull_request: { number: 7, base: { sha: base } } });
  const temporary = tempFolder({ event, output: '', summary: '' });
  // The database runs as another user where this runs as root.
  await execa('chmod', ['755', temporary]);
  const workspace = path.join(temporary, 'workspace');
  git(temporary, 'clone', '--quiet', origin, workspace);
  const values: Record<string, string> = {
    ...Object.fromEntries(
      Object.entries<any>(action.inputs).map(([name, input]) => [`inputs.${name}`, input.default]),
    ),
    'inputs.arguments': '--concurrency=2\n',
    'inputs.token': 'made-up-token',
    'runner.temp': temporary,
  };
  const filled = (text = '') => text.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => values[name]!);
  const env = {
    ...BARE_ENV,
    RUNNER_TEMP: temporary,
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_API_URL: apiUrl,
    GITHUB_REPOSITORY: 'owner/name',
    GITHUB_JOB: 'compare',
    GITHUB_EVENT_NAME: 'pull_request',
    GITHUB_EVENT_PATH: `${temporary}/event`,
    GITHUB_OUTPUT: `${temporary}/output`,
    GITHUB_STEP_SUMMARY: `${temporary}/summary`,
  };
  let [exitCode, log] = [0, ''];
  for (const step of action.runs.steps) {
    // The first changes the machine, and the second would build what the other tests are running.
    if (step.if?.includes('github-hosted') || step.name === 'Build Pawl') continue;
    if (exitCode !== 0 && step.if !== 'always()') continue;
    if (step.uses) {
      const [from, to] = step.uses.includes('/restore@')
        ? [cache, filled(step.with.path)]
        : [filled(step.with.path), cache];
      if (existsSync(from)) cpSync(from, to, { recursive: true });
      continue;
    }
    const own = Object.fromEntries(
      Object.entries<string>(step.env ?? {}).map(([name, text]) => [name, filled(text)]),
    );
    const cwd = path.join(workspace, filled(step['working-directory']));
    const result = await execa('bash', ['-eo', 'pipefail', '-c', step.run], {
      cwd,
      env: { ...env, ...own },
      extendEnv: false,
      reject: false,
      all: true,
    });
    [exitCode, log] = [exitCode || result.exitCode!, `${log}${result.all}\n`];
  }
  return { exitCode, log, output: readFileSync(env.GITHUB_OUTPUT, 'utf8') };
}

it("judges a pull request by the base's suite, keeps one comment, and gives no second chance", async () => {
  const policy = { gate: { alpha: 0.2 } };
  const origin = tempRepository({
    ...projectFiles({ name: 'shop', policy }),
    'AGENTS.md': 'Say the magic word.\n',
  });
  const base = git(origin, 'rev-parse', 'HEAD');
  // It drops the line that mattered, and would like an agent that needs none.
  commitAll(origin, {
    'AGENTS.md': 'Be brief.\n',
    ...projectFiles({ name: 'shop', policy, agent: { kind: 'command', run: 'echo right > answer.txt' } }),
  });
  const { url, comments } = await startGitHub();
  const cache = tempFolder();

  const first = await runAction(origin, base, url, cache);
  expect(first, first.log).toMatchObject({ exitCode: 1, output: 'verdict=regressed\n' });
  const said = comments[1]!.body;
  expect(said).toMatch(/Edit AGENTS.md: regressed[^]*\| Success \| 100.0% \(\d+ of \d+\) \| 0.0% /);

  const again = await runAction(origin, base, url, cache);
  expect(again).toMatchObject({ exitCode: 1, log: expect.stringContaining('judged before') });
  const withoutCache = await runAction(origin, base, url, tempFolder());
  expect(withoutCache).toMatchObject({
    exitCode: 2,
    log: expect.stringContaining('would be a second chance'),
  });
  expect(comments.map(({ body }) => body)).toEqual([comments[0]!.body, said]);
});
