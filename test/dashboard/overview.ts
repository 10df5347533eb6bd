import path from 'node:path';
import { expect, it } from 'vitest';
import { createApi } from '#api/client/client';
import { simulatedAgent } from '#core/agents/simulated';
import { loadProject } from '#formats/project';
import { register } from '../../apps/cli/project.js';
import { type Files, tempFolder } from '../support/files.js';
import { obedient, playTrials, proveGraders } from '../support/hand-worker.js';
import { HELPFUL, procedure, projectFiles } from '../support/projects.js';
import { findProgram } from '../support/requires.js';
import { starterProjectFiles } from '../support/starter.js';
import { page, see, seriousFindings, server, signIn } from './browser.js';

const card = (name: string) => page.getByRole('region', { name, exact: true });

it("explains a rollback, and no longer calls the loop's change applied", async () => {
  const project = await server.project(projectFiles({ tasks: { holdout: 10 } }));
  await proveGraders(server.store, project);
  await project.post('/modifications', HELPFUL);
  const run = await project.post('/loop/runs', { apply: true });
  await playTrials(server.store, run.id, obedient);
  await signIn(project.name);
  await card('What changed in generation 2').getByText('Applied by loop').waitFor();
  await card('The loop').getByText('Applied', { exact: true }).waitFor();
  expect(await card('This is the demo').count()).toBe(0);

  await project.post('/loop/stop', { reason: 'Enough' });
  await project.post('/rollback', { generation: 1, reason: 'It was too chatty' });
  await card('The loop').getByText('No longer live').waitFor();
  await card('What changed in generation 3').getByText('Removed').waitFor();
  expect(await card('What changed in generation 3').innerText()).toMatch(
    /Rolled back .* It was too chatty[^]*Helpful/,
  );
});

it('shows a check of all changes together as kept, though it is of no one change', async () => {
  const policy = { gate: { alpha: 0.2 }, loop: { monitorDrop: 0.5 } };
  const project = await server.project(projectFiles({ policy, tasks: { holdout: 10 } }));
  await proveGraders(server.store, project);
  for (const title of ['One', 'Two']) {
    const { id } = await project.post('/modifications', procedure(title, `Small edit ${title}.`));
    await project.post(`/modifications/${id}/apply`, { override: true, reason: 'It looked harmless.' });
  }
  const run = await project.post('/loop/runs', { apply: true });
  await playTrials(server.store, run.id, () => true);
  await signIn(project.name);
  await card('What changed in generation 3').getByText('Two').first().waitFor();
  const check = card('The loop').getByRole('listitem').filter({ hasText: 'All changes since generation 1' });
  expect(await check.locator('.badge').innerText()).toBe('Kept');
  await project.post('/loop/stop', { reason: 'Enough' });
});

/** A simulated project with no repository, as the demo's is. */
async function demoOf(files: Files) {
  const loaded = await loadProject(path.join(tempFolder(files), 'pawl.yaml'));
  await register(createApi(server.url, server.token), {
    ...loaded,
    registration: { ...loaded.registration, checkout: undefined },
  });
  return loaded.name;
}

it("says in the demo's tour why its test of rules stopped short", async () => {
  const name = await demoOf(starterProjectFiles(simulatedAgent(), 'AGENTS.md'));
  const { body } = await server.call('POST', `/projects/${name}/rules/tests`, {});
  await playTrials(server.store, body.id, () => true, 8);
  await server.call('POST', `/projects/${name}/experiments/${body.id}/cancel`, { reason: 'Too slow' });
  await signIn(name);
  await card('This is the demo').getByText('It was cancelled: Too slow').waitFor();
});

it('leads on from the demo, with a command that works where pawl is not installed', async () => {
  await signIn(await demoOf(projectFiles({ agent: simulatedAgent() })));
  await see('Then try your own repository');
  expect(await card('This is the demo').locator('code').innerText()).toContain(
    findProgram('pawl') ? 'pawl init' : 'bin/pawl.js',
  );
  expect(await seriousFindings()).toEqual([]);
});
