import type { Page } from 'playwright-core';
import { describe, expect, it } from 'vitest';
import { DONE, simulatedAgent } from '../support/model.js';
import { HELPFUL, OBEDIENT_AGENT, projectFiles, USELESS } from '../support/projects.js';
import { startServer } from '../support/server.js';
import {
  act,
  complaints,
  confirm,
  follow,
  newPage,
  press,
  see,
  seriousFindings,
  signedIn,
  signInLink,
  visit,
} from './browser.js';

const server = await startServer();
const run = `echo 'Reading the task.'; if grep -q 'Take your time'; then sleep 600; fi; ${OBEDIENT_AGENT}`;
const project = await server.project(
  projectFiles({ name: 'Café app v1.2', agent: { kind: 'command', run }, tasks: { holdout: 3, train: 1 } }),
);
const idInUrl = (page: Page) => new URL(page.url()).pathname.split('/')[4];

describe('an operator', { concurrent: false }, () => {
  let page: Page;

  it('is signed in by the link, which leaves no secret in the URL or a cookie', async () => {
    const link = await signInLink(server, project.name);
    page = await newPage();
    await page.goto(link);
    await see(page, 'Generation 1 is live');
    expect(page.url()).toBe(link.split('#')[0]);
    expect(await page.context().cookies()).toEqual([]);

    await page.goto('about:blank');
    await page.goto(link);
    await see(page, 'Generation 1 is live');
    const stranger = await newPage();
    await stranger.goto(link);
    await see(stranger, 'That link was used before');
    expect(await seriousFindings(stranger)).toEqual([]);
    await stranger.close();
    expect(complaints.splice(0)).toEqual(Array(2).fill(expect.stringContaining('401')));
  });

  it('proposes a change, and watches its experiment finish', async () => {
    await follow(page, 'Modifications');
    await see(page, 'No modification yet');
    await follow(page, 'Propose a modification');
    await page.getByLabel('Description', { exact: true }).fill(HELPFUL.description);
    await page.getByLabel('Title', { exact: true }).fill(HELPFUL.payload.title);
    await page.getByLabel('Body', { exact: true }).fill(HELPFUL.payload.body);
    await press(page, 'Propose');
    await see(page, 'Not tried yet');
    await act(page, 'Validate');
    await see(page, /The candidate is better after/);

    const { pairs, metrics } = await project.get(`/experiments/${idInUrl(page)}`);
    const success = page.getByRole('row', { name: /^Success/ });
    expect(await success.textContent()).toContain(
      `0.0%0 of ${pairs}100.0%${pairs} of ${pairs}+100.0 pts+${(100 * metrics.objective_success.interval[0]).toFixed(1)} to +100.0Better`,
    );
    await expect.poll(() => page.locator('.pair:not(.uncounted)').count(), { timeout: 60_000 }).toBe(pairs);
  });

  it('opens a pair by keyboard, and sees both transcripts, diffs and grades', async () => {
    await page.locator('.pair').first().focus();
    await page.keyboard.press('ArrowRight');
    const second = await page.locator('.pair').nth(1).getAttribute('href');
    await page.keyboard.press('Enter');
    await see(page, 'Only the candidate passed.');
    expect(new URL(page.url()).pathname).toBe(second);
    const [baseline, candidate] = ['Baseline', 'Candidate'].map((name) =>
      page.getByRole('region', { name, exact: true }),
    );
    await baseline!.getByText('Reading the task.').waitFor();
    await baseline!.getByText(/answer.txt expected.txt differ/).waitFor();
    await baseline!.getByText('No file was changed.').waitFor();
    await candidate!.getByText('Reading the task.').waitFor();
    expect(await candidate!.locator('.diff-line').allTextContents()).toEqual(['1-wrong', '1+right']);
    await page.goBack();
  });

  it('applies it', async () => {
    await press(page, 'Apply');
    await page.getByRole('dialog').getByText(HELPFUL.payload.body).waitFor();
    expect(await seriousFindings(page)).toEqual([]);
    await confirm(page, 'Apply');
    await follow(page, 'Overview');
    await see(page, 'Generation 2 is live');
  });

  it('freezes in one click', async () => {
    await press(page, 'Freeze');
    await see(page, 'Nothing activates');
    expect(await project.get('')).toMatchObject({ frozen: true });
  });

  it('rolls back after a preview, and not without a reason', async () => {
    await follow(page, 'Generations');
    await press(page, 'Roll back to this');
    const dialog = page.getByRole('dialog');
    expect(await dialog.getByRole('listitem').textContent()).toContain('RemovedHelpful');
    await dialog.getByRole('button', { name: 'Roll back to this' }).click();
    await dialog.locator('input:invalid:focus').waitFor();
    await confirm(page, 'Roll back to this', { Reason: 'It needs a second look' });
    await see(page, 'Generation 3 Live');
    expect(await project.get('/harness')).toMatchObject({
      reason: 'It needs a second look',
      modifications: [],
    });
    await act(page, 'Unfreeze', { Reason: 'Looked' });
  });

  it("approves a change in layer E, after the server's words on a mistake in it", async () => {
    const { agent } = await simulatedAgent(() => DONE);
    const builtin = await server.project(projectFiles({ agent }));
    await page.goto(`${server.url}/projects/${builtin.name}/modifications/new`);
    await page.getByLabel('Description', { exact: true }).fill('Allow more time');
    await page.getByLabel('Kind', { exact: true }).selectOption('setting');
    await page.getByLabel('Payload', { exact: true }).fill('key: maxWallSeconds\nvalue: 0');
    await press(page, 'Propose');
    await see(page, /payload.value must be a whole number/);
    expect(complaints.splice(0)).toEqual([expect.stringMatching(/status of 4\d\d/)]);
    await page.getByLabel('Payload', { exact: true }).fill('key: maxWallSeconds\nvalue: 900');
    await press(page, 'Propose');
    await see(page, 'Needs approval.');
    const id = idInUrl(page);

    await follow(page, 'Overview');
    await press(page, 'Approve');
    await page.getByRole('dialog').getByText('value: 900').waitFor();
    await confirm(page, 'Approve');
    expect(await builtin.get(`/modifications/${id}`)).toMatchObject({ layer: 'E', awaitsApproval: false });
    await follow(page, 'Pawl: all projects');
    await follow(page, project.name);
    await see(page, 'Generation 3 is live');
  });

  it('extends an experiment that ran out of trials, and vetoes its change', async () => {
    const short = await project.compare(USELESS, { maxTrials: 2 });
    await visit(page, `/experiments/${short.id}`);
    await act(page, 'Extend', { 'New limit of trials': '4' });
    await see(page, `Continues ${short.id.slice(0, 8)}`);
    expect(await project.ended(`/experiments/${idInUrl(page)}`)).toMatchObject({ maxTrials: 4, pairs: 2 });
    await follow(page, 'Layer A modification');
    await act(page, 'Veto', { Reason: 'Not worth more' });
    await see(page, 'Not worth more');
    expect(await project.get(`/modifications/${short.modification.id}`)).toMatchObject({ state: 'rejected' });
  });

  it('signs off an audit, which starts the veto period of the change that it showed', async () => {
    const payload = { kind: 'system_prompt', body: 'Always say the magic word.' };
    const { modification } = await project.compare({ description: 'A new prompt', payload });
    await follow(page, 'Audit');
    await see(page, payload.body);
    await see(page, 'Intact');
    await act(page, 'Sign off', { Note: 'All read' });
    await see(page, 'Unless you veto it');
    expect((await project.get('/audit/entries')).items[0]).toMatchObject({
      action: 'audit_signed_off',
      reason: 'All read',
      detail: { modificationIds: [modification.id] },
    });
  });

  it('starts a batch, and keeps its filter in the URL', async () => {
    await follow(page, 'Batches');
    await act(page, 'Start a batch');
    await see(page, 'Finished');
    await press(page, 'Passed');
    await see(page, 'No trial has passed');
    await page.reload();
    await see(page, 'No trial has passed');
  });

  it('finds a session, reads it while it runs, and cancels it', async () => {
    await project.post('/sessions', { prompt: 'Be quick.' });
    const { id } = await project.post('/sessions', { prompt: 'Take your time, 007.' });
    await follow(page, 'Sessions');
    await see(page, 'Be quick.');
    await page.getByLabel('Search prompts and ids').fill('007');
    await page.getByText('Be quick.').waitFor({ state: 'detached' });
    await follow(page, 'Take your time, 007.');
    await see(page, 'Reading the task.');
    expect(await project.get(`/sessions/${id}`)).toMatchObject({ status: 'running' });
    await act(page, 'Cancel session');
    await see(page, 'Cancelled');
    await page.close();
  });
});

describe('a viewer', () => {
  it('signs in with a token that is not kept, sees no controls, and is shut out once it is revoked', async () => {
    const { token, id } = (await server.call('POST', '/tokens', { name: 'a viewer', role: 'viewer' })).body;
    const { modificationId } = (await project.get('/audit')).awaiting[0];
    const page = await newPage();
    await page.goto(server.url);
    await page.getByLabel('Or paste a token').fill(` ${token} `);
    await press(page, 'Sign in');
    await follow(page, project.name);
    await see(page, 'Generation 3 is live');
    expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain(token);

    for (const path of [
      '/modifications',
      `/modifications/${modificationId}`,
      '/generations',
      '/batches',
      '/audit',
      '',
    ]) {
      await visit(page, path);
      const controls = await page.locator('.button').allTextContents();
      expect(
        controls.filter((name) => !/^(Skip|Sign out|Export|Review)/.test(name)),
        path,
      ).toEqual([]);
    }
    await server.call('DELETE', `/tokens/${id}`);
    await see(page, 'Your sign-in has expired or was revoked.');
    await page.close();
    expect(complaints.splice(0).filter((text) => !text.includes('401'))).toEqual([]);
  });
});

describe('a running experiment', () => {
  it('shows a lost connection, catches up when it is back, and can be cancelled', async () => {
    const { name, get, post } = await server.project(
      projectFiles({ agent: { kind: 'command', run: 'sleep 600' } }),
    );
    const { id } = await post(`/modifications/${(await post('/modifications', HELPFUL)).id}/validate`, {
      concurrency: 1,
    });
    const door = await server.platform.startApi('127.0.0.1', 0);
    const page = await signedIn({ ...server, url: door.url }, name);
    await visit(page, `/experiments/${id}`);
    await see(page, /^Running$/);

    await door.close();
    await see(page, 'Connection lost.');
    await see(page, 'Was running');
    expect(await page.getByRole('button', { name: 'Cancel experiment' }).isDisabled()).toBe(true);
    await post('/freeze', { reason: 'While nobody looked' });
    await server.platform.startApi('127.0.0.1', Number(new URL(door.url).port));
    await see(page, 'While nobody looked');

    await act(page, 'Cancel experiment', { Reason: 'Too slow' });
    await page.getByRole('button', { name: 'Resume' }).waitFor();
    expect(await get(`/experiments/${id}`)).toMatchObject({ status: 'cancelled' });
    await page.close();
    expect(complaints.splice(0).filter((text) => !text.includes('net::ERR_'))).toEqual([]);
  });
});
