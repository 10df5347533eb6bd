import { readFile } from 'node:fs/promises';
import { beforeAll, expect, it } from 'vitest';
import { pawl } from '../support/cli.js';
import { DONE, simulatedAgent, SOLVE } from '../support/model.js';
import { procedure, projectFiles, taskFiles } from '../support/projects.js';
import type { TestProject } from '../support/server.js';
import {
  complaints,
  page,
  press,
  see,
  expectUsable,
  visit,
  server,
  signIn,
  signInLink,
  withWorker,
} from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)>';
const HOSTILE = `${MARKUP}\u001B[2J\u202Eevil`;
const AS_TEXT = `${MARKUP}\\u001b[2J\\u202eevil`;
// oxlint-disable-next-line no-control-regex -- these are what must not get through
const RAW = /[\u001B\u202E]/;

const STUMBLE = {
  text: HOSTILE,
  toolCalls: [{ name: 'bash', input: { command: `echo '${HOSTILE}' | tee note.txt; exit 1` } }],
};
const { agent } = await simulatedAgent((request) => {
  const turn = request.messages.filter(({ role }) => role === 'assistant').length;
  return (JSON.stringify(request).includes('magic word') ? [SOLVE] : [STUMBLE, STUMBLE])[turn] ?? DONE;
});
const hostileProject = () =>
  server.project({
    ...projectFiles({ agent, policy: { gate: { alpha: 0.3 } }, tasks: { train: 1 } }),
    ...taskFiles(HOSTILE),
    'suite/checks.yaml': JSON.stringify([
      { id: 'quiet', kind: 'command', run: 'echo', expect: false },
      { id: 'plain', kind: 'diff', adds: '<img', expect: false },
    ]),
    [`suite/${HOSTILE}/task.yaml`]: JSON.stringify({
      prompt: HOSTILE,
      split: 'holdout',
      criteria: [{ id: 'answer', command: `echo '${HOSTILE}'; cmp answer.txt expected.txt` }],
    }),
  });
const proposal = { ...procedure('Hostile', `Say the magic word. ${HOSTILE}`), description: HOSTILE };

let project: TestProject;
let modificationId: string, trialId: string;
let experiment: any, batch: any, session: any;

const run = async (route: string, collection: string, body?: object) =>
  project.ended(`/${collection}/${(await project.post(route, body)).id}`);

beforeAll(async () => {
  project = await hostileProject();
  modificationId = (await project.post('/modifications', proposal)).id;
  await withWorker(async () => {
    experiment = await run(`/modifications/${modificationId}/validate`, 'experiments');
    batch = await run('/batches', 'batches');
    session = await run('/sessions', 'sessions', { prompt: HOSTILE });
  });
  trialId = (await project.get(`/experiments/${experiment.id}/pairs`)).items[0].baseline.id;
});

it('leads from a broken check to the event behind it', async () => {
  await signIn(project.name, `/trials/${trialId}`);
  await see('Ran echo 2 times.');
  await page
    .getByRole('button', { name: /^Event \d+$/ })
    .first()
    .click();
  expect(await page.locator('.event[aria-current]').innerText()).toContain('tee note.txt');
});

async function expectSound(name: string, { hasResults = true, hasText = true, inTheDark = false } = {}) {
  if (hasText) await see(AS_TEXT);
  expect.soft(await page.innerText('main'), name).not.toMatch(RAW);
  expect.soft(await page.title(), name).not.toMatch(RAW);
  expect.soft(await page.locator('main :is(img, [role=alert])').count(), name).toBe(0);
  if (hasResults) await page.locator('main .simulated').first().waitFor();
  expect.soft(await page.getByRole('button', { name: 'Freeze' }).isVisible(), name).toBe(true);
  await expectUsable(name, { inTheDark });
}

// One test, so that the app and axe load once.
it(
  'keeps hostile text as text on every screen, marks it simulated, passes axe, and fits a phone',
  { timeout: 600_000 },
  async () => {
    const screens = {
      '/experiments': {},
      [`/experiments/${experiment.id}`]: { inTheDark: true },
      [`/experiments/${experiment.id}/pairs/1`]: { inTheDark: true },
      [`/trials/${trialId}`]: {},
      '/modifications': {},
      [`/modifications/${modificationId}`]: {},
      [`/modifications/new?parent=${modificationId}`]: { hasResults: false },
      '/sessions': {},
      [`/sessions/${session.id}`]: {},
      '/batches': { hasText: false },
      [`/batches/${batch.id}`]: {},
      '/suite': {},
      '/audit': { inTheDark: true },
    };
    await signIn(project.name);
    await expectSound('the overview');
    for (const [path, options] of Object.entries(screens)) {
      await visit(path);
      await expectSound(path, options);
    }

    // Apart, since the project above must keep its modification unapplied.
    const applied = await hostileProject();
    const { id } = await applied.post('/modifications', proposal);
    await applied.post(`/modifications/${id}/apply`, { override: true, reason: HOSTILE });
    await visit('/generations', applied.name);
    await expectSound('the generations', { hasResults: false });
  },
);

it('marks the events behind friction in a transcript, and goes to them', async () => {
  await signIn(project.name, `/sessions/${session.id}`);
  const { retracements, repeated_errors } = session.friction.signals;
  for (const mark of [
    `${retracements.events[0]}bashFlagRetracement`,
    `${repeated_errors.events[0]}ErrorFlagRepeated error`,
  ]) {
    await press(/^Next friction/);
    expect(await page.locator('.event[aria-current]').textContent()).toContain(mark);
  }
});

it('keeps hostile text as text in the exports and the terminal', async () => {
  await signIn(project.name, '/audit');
  const download = async (name: string) => {
    const [file] = await Promise.all([page.waitForEvent('download'), press(name)]);
    return readFile(await file.path(), 'utf8');
  };
  const markdown = await download('Export Markdown');
  const outsideFences = markdown.replace(/^(`{3,})[^]*?^\1$/gm, '');
  expect(outsideFences).toContain('onerror');
  expect(outsideFences).not.toMatch(/(?<!\\)<img/);
  expect(markdown).not.toMatch(RAW);
  const { report } = JSON.parse(await download('Export JSON'));
  expect(report.decisions).toContainEqual(expect.objectContaining({ description: HOSTILE }));

  for (const command of [
    ['trial', 'show', trialId],
    ['modification', 'show', modificationId],
  ]) {
    const { stdout } = await pawl(project.place, ...command);
    expect(stdout).toContain(AS_TEXT);
    expect(stdout).not.toMatch(RAW);
  }
});

it('says what is missing, where an address names nothing', async () => {
  await page.goto(await signInLink(project.name, '/modifications/00000000'));
  expect(await page.getByRole('alert').textContent()).toMatch(/Couldn't load this.*00000000/);
  expect(complaints.splice(0)).toEqual([expect.stringContaining('404')]);
});
