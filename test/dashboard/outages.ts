import { expect, it } from 'vitest';
import { HELPFUL } from '../support/projects.js';
import { act, complaints, follow, NO_WORKER, page, see, server, signIn, signInLink } from './browser.js';
import { newProject } from './projects.js';

it('shows a lost connection, also on a tab first opened during it, and catches up when it is back', async () => {
  const { name, get, post } = await newProject();
  const { id } = await post(`/modifications/${(await post('/modifications', HELPFUL)).id}/validate`, {
    concurrency: 1,
  });
  const door = await server.platform.startApi('127.0.0.1', 0);
  await signIn(name, `/experiments/${id}`, door.url);
  await see(/^Running$/);
  await see(NO_WORKER);

  await door.close();
  await see('Connection lost.');
  await see('Was running');
  expect(await page.getByRole('button', { name: 'Cancel experiment' }).isDisabled()).toBe(true);
  await follow('Suite');
  await see("The server can't be reached.");
  await post('/freeze', { reason: 'While nobody looked' });
  await server.platform.startApi('127.0.0.1', Number(new URL(door.url).port));
  await see('While nobody looked');
  await see('holdout-2');
  await page.goBack();

  await act('Cancel experiment', { Reason: 'Too slow' });
  await page.getByRole('button', { name: 'Resume' }).waitFor();
  expect(await get(`/experiments/${id}`)).toMatchObject({ status: 'cancelled' });
  expect(complaints.splice(0).filter((text) => !text.includes('net::ERR_'))).toEqual([]);
});

it('does not take a mistyped project for an outage', async () => {
  await page.goto(await signInLink('mistyped'));
  await see('There is no project named');
  expect(await page.innerText('header')).not.toMatch(/Offline|Connect/);
  await page.goto('about:blank');
  expect(complaints.splice(0).filter((text) => !text.includes('404'))).toEqual([]);
});
