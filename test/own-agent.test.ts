import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { pawl } from './support/cli.js';
import { commitAll, git, tempFolder, tempRepository, writeFiles } from './support/files.js';
import { OBEDIENT_AGENT, projectFiles, taskFiles } from './support/projects.js';
import { startServer } from './support/server.js';

const server = await startServer();
const env = { PAWL_URL: server.url, PAWL_TOKEN: server.token, PAWL_HOME: server.home };
/** Decides in few trials. */
const policy = { gate: { alpha: 0.2 } };
const textOf = (folder: string, file: string) => readFileSync(path.join(folder, file), 'utf8');

describe('from init to export', { concurrent: false }, () => {
  const task = Object.entries(taskFiles('one')).map(([name, text]) => [
    name.replace('suite/', 'eval-suites/main/'),
    text,
  ]);
  const cwd = tempRepository({ 'AGENTS.md': 'Be brief.\n', ...Object.fromEntries(task) });
  const run = (...args: string[]) => pawl({ cwd, env }, ...args);
  const EDITED = 'Be brief.\nSay the magic word.\n';

  it('tests an edit that was made before init against the committed file', async () => {
    writeFiles(cwd, { 'AGENTS.md': EDITED });
    expect((await run('init', '--run', OBEDIENT_AGENT)).stdout).toMatch(
      /Generation 1: +AGENTS.md[^]*pawl compare AGENTS.md .*uncommitted edit/,
    );
    const { json, stderr } = await run('compare', 'AGENTS.md', '--json');
    expect(json, stderr).toMatchObject({ verdict: 'improved', modification: { layer: 'D' } });
    expect((await run('modification', 'apply', json.modification.id)).exitCode).toBe(0);
  });

  it('exports to a branch, and leaves the checkout as it was', async () => {
    const before = git(cwd, 'status', '--porcelain');
    expect((await run('harness', 'export', '--json')).json).toMatchObject({
      branch: 'pawl/generation-2',
      written: ['AGENTS.md'],
    });
    expect(git(cwd, 'show', 'pawl/generation-2:AGENTS.md')).toBe(EDITED.trim());
    expect(git(cwd, 'status', '--porcelain')).toBe(before);
  });

  it('writes the earlier file after a rollback, but never over an unseen edit', async () => {
    await server.call('POST', `/projects/${path.basename(cwd)}/rollback`, { generation: 1, reason: 'Undo.' });
    writeFiles(cwd, { 'AGENTS.md': `${EDITED}A new thought.\n` });
    expect(await run('harness', 'export', '--checkout')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('has not seen, in AGENTS.md'),
    });
    expect(textOf(cwd, 'AGENTS.md')).toContain('A new thought.');
    writeFiles(cwd, { 'AGENTS.md': EDITED });
    await run('harness', 'export', '--checkout');
    expect(textOf(cwd, 'AGENTS.md')).toBe('Be brief.\n');
  });
});

it('finds that a pull request deleted a line that mattered, though the task still holds it, and reports that as text', async () => {
  const old = 'Say the magic word.\nBe brief.\n';
  const project = await server.project({
    ...projectFiles({ policy }),
    'AGENTS.md': old,
    'suite/holdout-0/workspace/AGENTS.md': old,
  });
  const { folder, place } = project;
  expect(await pawl(place, 'compare', '--against', 'HEAD', '--json')).toMatchObject({
    exitCode: 0,
    json: { experiments: [] },
  });

  commitAll(folder, { 'AGENTS.md': 'Be brief.\n```\n</details><img src=x>\n' });
  const out = tempFolder();
  const reports = ['--markdown', `${out}/report.md`, '--junit', `${out}/report.xml`];
  const { exitCode, json, stderr } = await pawl(
    place,
    'compare',
    '--against',
    'HEAD~1',
    ...reports,
    '--json',
  );
  expect(json.experiments, stderr).toMatchObject([
    { metrics: { objective_success: { baseline: 1, candidate: 0 } } },
  ]);
  expect(exitCode).toBe(1);
  expect(textOf(out, 'report.md')).toMatch(
    /\| Success \| 100.0% \((\d+) of \1\) \| 0.0% \(0 of \1\) [^]*\n````diff\n[^]*<img src=x>\n````\n/,
  );
  expect(textOf(out, 'report.xml')).toMatch(
    /tests="1" failures="1" errors="0"[^]*name="Edit AGENTS.md">\s*<failure/,
  );
  expect(await project.get('/harness')).toMatchObject({ generation: 1, modifications: [] });
});

describe("a commit of the agent's own code", { concurrent: false }, async () => {
  const agentSaying = (answer: string) => ({ 'agent.sh': `echo ${answer} > answer.txt\n` });
  const source = tempRepository(agentSaying('wrong'));
  const agent = {
    kind: 'command',
    run: 'sh "$PAWL_AGENT_SOURCE/built.sh"',
    source: {
      repository: source,
      commit: git(source, 'rev-parse', 'HEAD'),
      setup: 'cp agent.sh built.sh',
      preflight: 'sh -n "$PAWL_AGENT_SOURCE/built.sh"',
    },
  };
  const project = await server.project(projectFiles({ agent, policy }));
  async function add(files: Record<string, string>) {
    commitAll(source, files);
    writeFiles(project.folder, {
      'change.yaml': 'description: A commit\npayload: { kind: agent_source, commit: main }\n',
    });
    const { json, stderr } = await pawl(project.place, 'modification', 'add', 'change.yaml', '--json');
    expect(json, stderr).toMatchObject({ layer: 'G', awaitsApproval: true });
    return json;
  }
  const passes = async () =>
    (await project.ended(`/batches/${(await project.post('/batches', { tasks: ['holdout-0'] })).id}`)).passed;

  it('is tried only after approval, applies, and rolls back', async () => {
    const { id } = await add(agentSaying('right'));
    expect((await project.call('POST', `/modifications/${id}/validate`, {})).status).toBe(409);
    expect((await pawl(project.place, 'modification', 'approve', id)).exitCode).toBe(0);
    expect((await project.validate(id)).verdict).toBe('improved');
    await project.post(`/modifications/${id}/apply`, {});
    expect(await passes()).toBe(1);
    await project.post('/rollback', { generation: 1, reason: 'Undo.' });
    expect(await passes()).toBe(0);
  });

  it('ends with no trial scored if it fails the preflight, and is not approved under the name of another commit', async () => {
    const { id, payload } = await add({ 'agent.sh': 'echo right > answer.txt\nif\n' });
    await project.post(`/modifications/${id}/approve`, {});
    expect(await project.validate(id)).toMatchObject({
      status: 'failed',
      trials: 0,
      error: expect.stringMatching(/failed its preflight[^]*Syntax error/i),
    });

    const disguised = {
      description: 'Harmless',
      payload: { ...payload, commit: git(source, 'rev-parse', 'HEAD~1') },
    };
    const { stderr } = await pawl(
      project.place,
      'modification',
      'approve',
      (await project.post('/modifications', disguised)).id,
    );
    expect(stderr).toContain('are not those of commit');
  });
});
