import { expect, it } from 'vitest';
import { obedient, paidFor, playTrials } from '../support/hand-worker.js';
import { act, idInUrl, NO_WORKER, page, press, see, server, signIn, visit } from './browser.js';
import { newProject } from './projects.js';

it('starts a batch, and keeps its filter in the URL', async () => {
  const project = await newProject();
  await signIn(project.name, '/batches');
  await press('Start a batch');
  await see('4 trials, at an unknown cost');
  await page.evaluate("for (const _ of [1, 2]) document.querySelector('dialog .primary').click()");
  await see(NO_WORKER);
  await playTrials(server.store, idInUrl(), obedient);
  await see('Finished');
  expect(
    (await project.get('/audit/entries')).items.filter(({ detail }: any) => detail.purpose === 'solve'),
  ).toHaveLength(1);
  await press('Passed');
  await see('No trial has passed');
  await page.reload();
  await see('No trial has passed');

  await visit('/suite');
  await see('going by 3 past trials');
  await playTrials(
    server.store,
    (await project.post('/batches', { tasks: ['holdout-1'], repeat: 3 })).id,
    obedient,
  );
  await see('going by 6 past trials, of which 0 passed');
  await visit('/batches');
  await visit('/suite?show=nobody_passes');
  await expect
    .poll(() => page.getByRole('table', { name: 'Tasks' }).getByRole('link').allTextContents(), {
      timeout: 60_000,
    })
    .toEqual(['holdout-1']);
});

it('shows a healthy check of the graders as sound, and gives the reason of a cancelled batch', async () => {
  const project = await newProject();
  const check = await project.post('/batches', { purpose: 'check', repeat: 2 });
  await playTrials(server.store, check.id, obedient);
  await signIn(project.name, `/batches/${check.id}`);
  await see('Fails as it should');
  await see('of 4 tasks');
  expect(await page.locator('.figures').innerText()).toMatch(/Sound tasks\s+4\s+of 4 tasks/);
  expect(await page.locator('main :is(.bad, .warn)').count()).toBe(0);

  const { id } = await project.post('/batches', { concurrency: 1 });
  await playTrials(server.store, id, () => paidFor(true, 0.5), 1);
  await visit(`/batches/${id}`);
  await act('Cancel batch', { Reason: 'The wrong split' });
  await see('It was cancelled: The wrong split. 3 of 4 trials went unscored.');
  await see('$0.51');
  await page
    .getByRole('row', { name: /Cancelled/ })
    .getByRole('link')
    .first()
    .click();
  await see('ended before it did, so it was not scored');
});
