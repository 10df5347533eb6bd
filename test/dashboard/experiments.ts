import { expect, it } from 'vitest';
import { createApi } from '#api/client/client';
import { serveCheckout } from '../../apps/cli/commands/operations/serve.js';
import { writeFiles } from '../support/files.js';
import { obedient, paidFor, type Play, playTrials } from '../support/hand-worker.js';
import { HELPFUL, OBEDIENT_AGENT, procedure, projectFiles, USELESS } from '../support/projects.js';
import {
  act,
  compare,
  complaints,
  confirm,
  follow,
  idInUrl,
  page,
  press,
  see,
  server,
  signIn,
  useWorker,
  visit,
} from './browser.js';
import { newProject } from './projects.js';

it('extends an experiment that ran out of trials, and vetoes its change', async () => {
  const project = await newProject();
  const short = await compare(project, USELESS, { maxTrials: 2 });
  await signIn(project.name, `/experiments/${short.id}`);
  await act('Extend', { 'New limit of trials': '4' });
  await see(`Continues ${short.id.slice(0, 8)}`);
  await playTrials(server.store, idInUrl(), obedient);
  expect(await project.get(`/experiments/${idInUrl()}`)).toMatchObject({ maxTrials: 4, pairs: 2 });
  await follow('Layer A modification');
  await act('Veto', { Reason: 'Not worth more' });
  await see('Not worth more');
  expect(await project.get(`/modifications/${short.modification.id}`)).toMatchObject({ state: 'rejected' });
});

it('resumes a broken experiment under the pawl.yaml that has been mended since', async () => {
  await useWorker();
  const files = (run: string) =>
    projectFiles({ name: 'mended', agent: { kind: 'command', run }, tasks: { holdout: 1 } });
  const project = await server.project(files('echo "401: the key has expired" >&2; exit 1'));
  const { id } = await project.compare(HELPFUL, { maxTrials: 2 });
  await signIn(project.name, `/experiments/${id}`);
  await page.getByRole('region', { name: 'Verdict' }).getByText('401: the key has expired').waitFor();
  expect(await page.innerText('main')).not.toContain('Sound');
  expect(await page.getByRole('button', { name: /^(Void trials|Apply)$/ }).count()).toBe(0);
  const session = await project.post('/sessions', { prompt: 'Try.' });
  await visit(`/sessions/${session.id}`);
  await see(/^Agent error$/);
  await see('The agent crashed');
  await page.goBack();

  // A server that was not started in the project's folder can only name the command.
  await press('Resume');
  await see('If you have edited them since');
  await press('Go back');

  serveCheckout(
    server.platform,
    createApi(server.url, server.token),
    'mended',
    `${project.folder}/pawl.yaml`,
  );
  writeFiles(project.folder, { 'pawl.yaml': 'agent: [' });
  await press('Resume');
  await page
    .getByRole('dialog')
    .getByRole('alert')
    .getByText(/pawl\.yaml/)
    .waitFor();
  writeFiles(project.folder, files(OBEDIENT_AGENT));
  await confirm('Resume');
  await see(/The candidate is better/);
  expect(complaints.splice(0)).toEqual([expect.stringContaining('422')]);
});

it('resumes an experiment that used up its own budget with a larger one', async () => {
  const project = await newProject();
  const play: Play = (trial) => paidFor(obedient(trial) === true, 0.1);
  const { id } = await compare(project, HELPFUL, { play, maxUsd: 0.3, maxTrials: 100 });
  await signIn(project.name, `/experiments/${id}`);
  await act('Resume', { 'Budget, in dollars': '5' });
  await see('limit $5.00');
  await see(/^Running$/);
});

it('shows frozen work as paused, and goes on with it after unfreezing', async () => {
  const project = await newProject();
  const proposer = await server.tokenFor('proposer');
  const modification = await project.post('/modifications', HELPFUL, proposer);
  const { id } = await project.post(`/modifications/${modification.id}/validate`, {}, proposer);
  await playTrials(server.store, id, obedient, 4);
  await project.post('/loop/runs', {});
  await signIn(project.name);
  await press('Freeze');
  await see('Once the project is unfrozen, start another');
  await page.getByRole('region', { name: 'Running work' }).getByText('Paused').waitFor();
  expect(await page.locator('main .badge').allInnerTexts()).not.toContain('Running');
  expect(await playTrials(server.store, id, obedient)).toBe(0);

  await act('Unfreeze', { Reason: 'Looked' });
  await playTrials(server.store, id, obedient);
  await visit(`/experiments/${id}`);
  await see('The candidate is better');
});

it('keeps the labels of candidates with the same figures apart on the frontier', async () => {
  const project = await server.project(projectFiles({ policy: { gate: { alpha: 0.4 } } }));
  for (const title of ['One', 'Two', 'Three'])
    await compare(project, procedure(title, `${title}: say the magic word.`));
  await signIn(project.name, '/modifications');
  await page.locator('.point-label').nth(3).waitFor();
  const boxes = await Promise.all(
    (await page.locator('.point-label').all()).map((label) => label.boundingBox()),
  );
  const overlap = (a: any, b: any) =>
    a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  expect(boxes.filter((a) => boxes.some((b) => overlap(a, b)))).toEqual([]);
});
