import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { describe, expect, it } from 'vitest';
import { pawl } from './support/cli.js';
import { git, tempFolder, tempRepository, writeFiles } from './support/files.js';
import { HELPFUL, projectFiles, USELESS } from './support/projects.js';

const asWindowsSavesIt = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

describe('the main job, with no server running', { concurrent: false }, () => {
  const files = Object.entries(projectFiles({ name: 'Café app' })).map(([name, content]) =>
    name.endsWith('.yaml')
      ? [
          name.replace('.yaml', '.yml').replace('holdout-0', 'tâche à faire'),
          asWindowsSavesIt(content as string),
        ]
      : [name.replace('holdout-0', 'tâche à faire'), content],
  );
  const cwd = tempRepository(
    {
      ...Object.fromEntries(files),
      'good idea.yml': asWindowsSavesIt(stringify(HELPFUL)),
      'useless.json': JSON.stringify(USELESS),
    },
    'pawl é test-',
  );
  const home = path.join(tempFolder(), 'données de pawl');
  const place = { cwd, env: { PAWL_HOME: home } };
  writeFiles(cwd, { 'unfinished.txt': 'mine' });
  const gitState = () => [
    git(cwd, 'status', '--porcelain', '--ignored'),
    git(cwd, 'for-each-ref'),
    git(cwd, 'worktree', 'list'),
    git(cwd, 'count-objects'),
  ];
  const before = gitState();
  let id = '';

  it('stores nothing for a bad modification, and names the file, the field and the fix', async () => {
    const bad = path.join(
      tempFolder({
        'bad.yaml': 'description: x\npayload:\n  kind: cached_procedure\n  title: t\n  bdy: b\n',
      }),
      'bad.yaml',
    );
    const { exitCode, stderr } = await pawl(place, 'compare', bad);
    expect(exitCode).toBe(2);
    expect(stderr).toMatch(/bad\.yaml, line 5: payload\.bdy .*body/);
    expect(existsSync(home)).toBe(false);
  });

  it('admits a change that helps', async () => {
    const { exitCode, json, stderr } = await pawl(place, 'compare', 'good idea.yml', '--json');
    expect(json, stderr).toMatchObject({
      status: 'finished',
      verdict: 'improved',
      simulated: false,
      modification: { layer: 'A', state: 'validated' },
      metrics: { objective_success: { baseline: 0, candidate: 1, delta: 1 } },
    });
    expect(json.metrics.objective_success.interval[0]).toBeGreaterThan(0);
    expect(exitCode).toBe(0);
    expect(stderr).toMatch(/Estimate[^]*holdout has only 3 tasks[^]*\d+ trials?, /);
    expect(stderr).not.toContain('\u001B');
    id = json.modification.id.slice(0, 8);
  });

  it('refuses one that does not', async () => {
    const { exitCode, stdout } = await pawl(place, 'compare', 'useless.json');
    expect(stdout).toContain('Verdict: no_gain');
    expect(exitCode).toBe(1);
  });

  it('applies, freezes and rolls back', async () => {
    expect((await pawl(place, 'modification', 'apply', id, '--json')).json).toMatchObject({
      state: 'active',
      generation: 2,
    });
    expect((await pawl(place, 'loop', 'freeze', '--reason', 'Looking into it', '--json')).json.frozen).toBe(
      true,
    );
    const { json: restored } = await pawl(place, 'checkpoint', 'restore', '1', '--json');
    const { json: generations } = await pawl(place, 'checkpoint', 'list', '--json');
    expect(restored).toMatchObject({
      generation: 3,
      modifications: [],
      digest: generations.items.at(-1).digest,
    });
  });

  it('leaves the checkout as it was, and no worktree or server behind', () => {
    expect(gitState()).toEqual(before);
    expect(readdirSync(path.join(home, 'worktrees'))).toEqual([]);
    expect(existsSync(path.join(home, 'postgres/cluster/data/PG_VERSION'))).toBe(true);
    expect(existsSync(path.join(home, 'postgres/cluster/data/postmaster.pid'))).toBe(false);
  });
});
