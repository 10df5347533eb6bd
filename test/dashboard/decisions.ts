import { expect, it } from 'vitest';
import { DONE, simulatedAgent } from '../support/model.js';
import { HELPFUL, projectFiles, USELESS } from '../support/projects.js';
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
  seriousFindings,
  server,
  signIn,
  useWorker,
  visit,
} from './browser.js';
import { newProject, projectWithChange } from './projects.js';

it('proposes a change, watches its experiment finish, opens a pair by keyboard, and applies it', async () => {
  await useWorker();
  const project = await newProject();
  await signIn(project.name);
  await follow('Modifications');
  await see('No modification yet');
  await follow('Propose a modification');
  await page.getByLabel('Description', { exact: true }).fill(HELPFUL.description);
  await page.getByLabel('Title', { exact: true }).fill(HELPFUL.payload.title);
  await page.getByLabel('Body', { exact: true }).fill(HELPFUL.payload.body);
  await press('Propose');
  await see('Not tried yet');
  await act('Validate');
  await see(/The candidate is better after/);

  const { pairs, metrics } = await project.get(`/experiments/${idInUrl()}`);
  const success = page.getByRole('row', { name: /^Success/ });
  expect(await success.textContent()).toContain(
    `0.0%0 of ${pairs}100.0%${pairs} of ${pairs}+100.0 pts+${(100 * metrics.objective_success.interval[0]).toFixed(1)} to +100.0Better`,
  );
  await expect.poll(() => page.locator('.pair:not(.uncounted)').count(), { timeout: 60_000 }).toBe(pairs);

  await page.locator('.pair').first().focus();
  await page.keyboard.press('ArrowRight');
  const second = await page.locator('.pair').nth(1).getAttribute('href');
  await page.keyboard.press('Enter');
  await see('Only the candidate passed.');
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

  await press('Apply');
  await page.getByRole('dialog').getByText(HELPFUL.payload.body).waitFor();
  expect(await seriousFindings()).toEqual([]);
  await confirm('Apply');
  await follow('Overview');
  await see('Generation 2 is live');
});

it('freezes in one click, and rolls back after a preview, but not without a reason', async () => {
  const project = await projectWithChange();
  await signIn(project.name);
  await press('Freeze');
  await see('Nothing activates');
  expect(await project.get('')).toMatchObject({ frozen: true });

  await follow('Generations');
  await press('Roll back to this');
  const dialog = page.getByRole('dialog');
  expect(await dialog.getByRole('listitem').textContent()).toContain('RemovedHelpful');
  await dialog.getByRole('button', { name: 'Roll back to this' }).click();
  await dialog.locator('input:invalid:focus').waitFor();
  await confirm('Roll back to this', { Reason: 'It needs a second look' });
  await see('Generation 3 Live');
  expect(await project.get('/harness')).toMatchObject({
    reason: 'It needs a second look',
    modifications: [],
  });
  await act('Unfreeze', { Reason: 'Looked' });

  const [retired] = (await project.get('/modifications')).items;
  await visit(`/modifications/${retired.id}`);
  await see('Rolled back');
  await act('Propose again');
  expect(await project.get(`/modifications/${idInUrl()}`)).toMatchObject({
    state: 'proposed',
    parentId: retired.id,
  });
  await follow('Refine');
  await page.getByLabel('Description', { exact: true }).fill('Once more');
  await press('Propose');
  await see('Nothing was filed');
  expect(await page.getByLabel('Description', { exact: true }).inputValue()).toBe('Once more');
});

it("approves a change in layer E, after the server's words on a mistake in it", async () => {
  const { agent } = await simulatedAgent(() => DONE);
  const builtin = await server.project(projectFiles({ agent }));
  await signIn(builtin.name, '/modifications/new');
  await page.getByLabel('Description', { exact: true }).fill('Allow more time');
  await page.getByLabel('Kind', { exact: true }).selectOption('setting');
  await page.getByLabel('Payload', { exact: true }).fill('key: maxWallSeconds\nvalue: 0');
  await press('Propose');
  await see(/payload.value must be a whole number/);
  expect(await page.getByLabel('Payload', { exact: true }).inputValue()).toContain('value: 0');
  expect(complaints.splice(0)).toEqual([expect.stringMatching(/status of 4\d\d/)]);
  await page.getByLabel('Payload', { exact: true }).fill('key: maxWallSeconds\nvalue: 900');
  await press('Propose');
  await see('Needs approval.');
  const id = idInUrl();

  await follow('Overview');
  await press('Approve');
  await page.getByRole('dialog').getByText('value: 900').waitFor();
  await confirm('Approve');
  expect(await builtin.get(`/modifications/${id}`)).toMatchObject({ layer: 'E', awaitsApproval: false });
  const payload = { kind: 'setting', key: 'maxTurns', value: 40 };
  const vetoed = await builtin.post('/modifications', { description: 'More turns', payload });
  await builtin.post(`/modifications/${vetoed.id}/reject`, {});
  await visit(`/modifications/${vetoed.id}`);
  await see('Propose again');
  expect(await page.getByRole('button', { name: /Apply/ }).count()).toBe(0);
  await follow('Pawl: all projects');
  await follow(builtin.name);
  await see('Generation 1 is live');
});

it("voids an experiment's trials, which takes back its verdict", async () => {
  const project = await newProject();
  const { id, modification } = await compare(project, HELPFUL);
  expect(modification.state).toBe('validated');
  await signIn(project.name, `/modifications/${modification.id}`);
  await press('Apply');
  const other = await project.post('/modifications', USELESS);
  await project.post(`/modifications/${other.id}/apply`, { override: true, reason: 'Meanwhile' });
  await see('Its evidence no longer holds.');
  expect(await page.getByRole('dialog').innerText()).not.toMatch(/overr/);
  await press('Go back');
  await visit(`/modifications/${other.id}`);
  await press('Revert');
  await page.getByRole('dialog').getByText(USELESS.payload.body).waitFor();
  await confirm('Revert', { Reason: 'Undo' });
  await visit(`/experiments/${id}`);
  await act('Void trials', { Reason: 'The provider was degraded' });
  await see('This is no longer evidence. The provider was degraded');
  await see(/^Void$/);
  expect(await page.innerText('main')).not.toMatch(/Sound|Better/);
  expect(await page.locator('.metrics .good').count()).toBe(0);
  await page.getByRole('button', { name: 'Validate again' }).waitFor();
  expect(await page.getByRole('button', { name: /^(Void trials|Apply)$/ }).count()).toBe(0);
  expect(await project.get(`/modifications/${modification.id}`)).toMatchObject({ state: 'proposed' });
});

it('signs off an audit, which starts the veto period of the change that it showed', async () => {
  const project = await newProject();
  const payload = { kind: 'system_prompt', body: 'Always say the magic word.' };
  const { modification } = await compare(project, { description: 'A new prompt', payload });
  await signIn(project.name, '/audit');
  await see(payload.body);
  await see('Intact');
  await act('Sign off', { Note: 'All read' });
  await see('Unless you veto it');
  expect((await project.get('/audit/entries')).items[0]).toMatchObject({
    action: 'audit_signed_off',
    reason: 'All read',
    detail: { modificationIds: [modification.id] },
  });
});
