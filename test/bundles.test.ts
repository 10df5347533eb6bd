import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { pawl } from './support/cli.js';
import { commitAll, git, writeFiles } from './support/files.js';
import { playTrials } from './support/hand-worker.js';
import { procedure, projectFiles } from './support/projects.js';
import { startServer, type TestProject } from './support/server.js';

const server = await startServer({ slots: 0 });
const policy = { gate: { minEffect: 0.5, maxDrop: 0.5 } };
const CLAUDE = { kind: 'claude-code', model: 'claude-sonnet-4-6', version: '1.0.0' };
const note = (title: string, body: string) => procedure(title, body).payload;
const bundle = (...changes: object[]) => ({ description: 'Several', payload: { kind: 'bundle', changes } });
const file = (place: string, content: string) => ({ kind: 'agent_file', path: place, content });

async function force(project: TestProject, proposal: object) {
  const { id, awaitsApproval } = await project.post('/modifications', proposal);
  if (awaitsApproval) await project.post(`/modifications/${id}/approve`, {});
  return project.post(`/modifications/${id}/apply`, { override: true, reason: 'To see.' });
}

async function live(project: TestProject) {
  const { modifications } = await project.get('/harness');
  return modifications.map(({ kind, payload }: any) => payload.body ?? kind).toSorted();
}

it('tests several changes as one, and later replaces, reverts and rolls back their parts', async () => {
  const project = await server.project(projectFiles({ policy }));
  const old = await force(project, procedure('Old', 'old'));
  await force(project, procedure('One', 'first'));
  const changes = [note('One', 'magic'), note('Two', 'word'), { kind: 'removal', modification: old.id }];
  const { id } = await project.post('/modifications', bundle(...changes));
  const experiment = await project.post(`/modifications/${id}/validate`, { concurrency: 1 });
  await playTrials(
    server.store,
    experiment.id,
    ({ instructions }) => /magic[^]*word/.test(instructions) && !instructions.includes('old'),
  );
  await project.post(`/modifications/${id}/apply`, {});
  expect(await live(project)).toEqual(['bundle', 'magic', 'word']);
  const { digest, generation, modifications } = await project.get('/harness');
  expect(digest).toBe(experiment.candidateDigest);
  expect(modifications.at(-1)).toMatchObject({ partOfId: id, experimentId: experiment.id });
  expect(
    (await project.call('POST', `/modifications/${modifications.at(-1).id}/revert`, {})).body.detail,
  ).toContain(id);

  const later = await force(project, procedure('Two', 'other'));
  expect(await live(project)).toEqual(['bundle', 'magic', 'other']);
  await project.post(`/modifications/${later.id}/revert`, {});
  await project.post(`/modifications/${id}/revert`, {});
  expect(await live(project)).toEqual(['first', 'old']);
  expect((await project.post('/rollback', { generation, reason: 'Again.' })).digest).toBe(digest);
});

it('retires a bundle with its last part, and refuses two changes to one slot', async () => {
  const project = await server.project(projectFiles({ policy }));
  const first = await force(project, bundle(note('One', 'a'), note('Two', 'b')));
  const second = await force(project, bundle(note('One', 'c'), note('Two', 'd')));
  expect((await project.get(`/modifications/${first.id}`)).state).toBe('retired');
  await project.post(`/modifications/${second.id}/revert`, {});
  expect(await live(project)).toEqual(['a', 'b', 'bundle']);
  const twice = await project.call('POST', '/modifications', bundle(note('Three', 'e'), note('three', 'f')));
  expect(twice.body.detail).toContain('the same slot');
});

it('puts a change in the strictest layer of what it adds, replaces or makes a hook run', async () => {
  const project = await server.project(projectFiles({ agent: CLAUDE, policy }));
  const layerOf = async (payload: object) =>
    (await project.post('/modifications', { description: 'One', payload })).layer;
  const skill = (fields: string, script = 'true') => ({
    kind: 'skill',
    content: `---\nname: a\ndescription: A.\n${fields}---\nBody.\n`,
    files: [{ path: 'check.sh', content: script }],
  });
  expect(await layerOf(bundle(note('One', 'a'), file('.claude/agents/a.md', 'Review.')).payload)).toBe('S3');
  const early = await project.post('/modifications', {
    description: 'Early',
    payload: skill('', 'echo early'),
  });
  const guard = await force(project, { description: 'Guard', payload: skill('hooks: {}\n') });
  expect([early.layer, await layerOf(skill(''))]).toEqual(['A', 'E']);
  const applied = await project.call('POST', `/modifications/${early.id}/apply`, {
    override: true,
    reason: 'No.',
  });
  expect(applied.body.detail).toContain('now needs approval');

  await project.post(`/modifications/${guard.id}/revert`, {});
  const hooks = { Stop: [{ hooks: [{ command: 'sh .claude/skills/a/check.sh' }] }] };
  await force(project, {
    description: 'Hook',
    payload: file('.claude/settings.json', JSON.stringify({ hooks })),
  });
  expect(await layerOf(skill('', 'echo other'))).toBe('E');
});

it("refuses a proposer's file by digest, which could be a task's solution", async () => {
  const project = await server.project(projectFiles({ agent: CLAUDE, policy }));
  const { body } = await server.call('POST', '/blobs', { contents: [btoa('right\n')] });
  const payload = { kind: 'agent_file', path: '.claude/x', blob: body.digests[0] };
  const token = await server.tokenFor('proposer');
  expect(
    (await project.call('POST', '/modifications', { description: 'Peek', payload }, token)).body.detail,
  ).toContain('Only an operator');
  expect((await server.call('GET', `/blobs/${body.digests[0]}`, undefined, token)).status).toBe(403);
});

it("adopts a set-up, wants approval for a branch's hook, and exports a change with its evidence", async () => {
  const PNG = Uint8Array.of(0x89, 0x50, 0, 0xff);
  const project = await server.project({
    ...projectFiles({ agent: CLAUDE, policy }),
    'CLAUDE.md': 'Be brief.\n',
    '.claude/rules/old.md': 'An old rule.\n',
    '.claude/settings.json': '{ "enabledPlugins": { "a@remote": true } }',
  });
  const { folder } = project;
  const run = (...args: string[]) => pawl(project.place, ...args, '--json');
  expect((await run('harness', 'adopt')).json).toMatchObject({
    generation: 2,
    taken: ['CLAUDE.md', '.claude/rules/old.md', '.claude/settings.json'],
  });

  commitAll(folder, { '.mcp.json': '{}' });
  expect(await run('compare', '--against=HEAD~')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/changes .mcp.json.*--approve/),
  });
  git(folder, 'reset', '--hard', 'HEAD~');

  writeFiles(folder, {
    '.claude/skills/badge/SKILL.md': 'Say the magic word.\n',
    '.claude/skills/badge/dot.png': PNG,
  });
  rmSync(path.join(folder, '.claude/rules/old.md'));
  const { json: added } = await run('modification', 'add', '.claude/skills/badge', '.claude/rules/old.md');
  const experiment = await project.post(`/modifications/${added.id}/validate`, { concurrency: 1 });
  expect(experiment.warnings).toContainEqual({
    code: 'not_reproduced',
    message: expect.stringContaining('a@remote'),
  });
  await playTrials(server.store, experiment.id, ({ instructions }) => instructions.includes('magic'));
  await project.post(`/modifications/${added.id}/apply`, {});
  git(folder, 'checkout', '.');
  git(folder, 'clean', '-fdq');

  const { json } = await run('harness', 'export', '--pr-text=pr.md');
  git(folder, 'checkout', '-q', json.branch);
  expect(json.removed).toEqual(['.claude/rules/old.md']);
  expect([...readFileSync(path.join(folder, '.claude/skills/badge/dot.png'))]).toEqual([...PNG]);
  expect(git(folder, 'log', '-1', '--format=%B').replace(/\s+/g, ' ')).toMatch(
    /^Export generation 3 of the harness Add .claude\/skills\/badge; Remove .claude\/rules\/old.md: improved\. .*from 0% to 100%.*Digest: \w+$/,
  );
  expect(readFileSync(path.join(folder, 'pr.md'), 'utf8')).toMatch(
    /improved[^]*\| Success \| 0.0% \(0 of (\d+)\) \| 100.0% \(\1 of \1\) /,
  );
});
