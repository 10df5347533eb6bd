import path from 'node:path';
import { expect, it } from 'vitest';
import { createApi } from '#api/client/client';
import { simulatedAgent } from '#core/agents/simulated';
import { loadProject } from '#formats/project';
import { register } from '../../apps/cli/project.js';
import { tempFolder } from '../support/files.js';
import { obedient, playTrials, proveGraders } from '../support/hand-worker.js';
import { HELPFUL, projectFiles } from '../support/projects.js';
import { findProgram } from '../support/requires.js';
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

it('leads on from the demo, with a command that works where pawl is not installed', async () => {
  const loaded = await loadProject(
    path.join(tempFolder(projectFiles({ agent: simulatedAgent() })), 'pawl.yaml'),
  );
  await register(createApi(server.url, server.token), {
    ...loaded,
    registration: { ...loaded.registration, checkout: undefined },
  });
  await signIn(loaded.name);
  await see('Then try your own repository');
  expect(await card('This is the demo').locator('code').innerText()).toContain(
    findProgram('pawl') ? 'pawl init' : 'bin/pawl.js',
  );
  expect(await seriousFindings()).toEqual([]);
});
