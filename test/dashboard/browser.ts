import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type axe from 'axe-core';
import type { Page } from 'playwright-core';
import { afterEach, beforeEach, expect, onTestFinished } from 'vitest';
import { CHROMIUM, launchChromium } from '../../bench/support/chromium.js';
import { atEnd } from '../support/files.js';
import { obedient, type Play, playTrials } from '../support/hand-worker.js';
import { requires } from '../support/requires.js';
import { startServer, type TestProject } from '../support/server.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const DESKTOP = { width: 1280, height: 720 };
const PHONE = { width: 375, height: 720 };

/** It has no worker, so that a test can say how each trial ends. */
export const server = await startServer({ slots: 0 });
export let page: Page;

/** What the page has complained of in the running test. A test that expects a complaint takes it out. */
export const complaints: string[] = [];

// The tests share one window, since opening one costs more than most of them do. Each starts with nobody signed in.
beforeEach(async (context) => {
  requires(context, CHROMIUM, 'Chromium');
  page ??= await openPage();
});
afterEach(async () => {
  const unexpected = complaints.splice(0);
  if (page) await reset();
  complaints.length = 0;
  expect(unexpected).toEqual([]);
});

async function openPage() {
  const browser = await launchChromium();
  atEnd(() => browser.close());
  const opened = await browser.newPage({ reducedMotion: 'reduce', viewport: DESKTOP });
  opened.setDefaultTimeout(90_000);
  opened.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) complaints.push(message.text());
  });
  opened.on('pageerror', (error) => complaints.push(error.message));
  opened.on('dialog', (dialog) => {
    complaints.push(`A script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  return opened;
}

async function reset() {
  // A file of the same origin, which runs no script and so keeps the process and its compiled code.
  await page.goto(`${server.url}/icon.svg`);
  await page.evaluate('localStorage.clear()');
  await resetView();
}

async function resetView() {
  await page.setViewportSize(DESKTOP);
  await page.emulateMedia({ colorScheme: 'light' });
}

/** Which of these the server says depends on whether an earlier test had a worker. */
export const NO_WORKER = /No worker is running|The worker is shutting down/;

/** Gives the running test a real worker. */
export async function useWorker() {
  const worker = await server.platform.startWorker(8);
  onTestFinished(() => worker.stop());
}

export async function withWorker<T>(work: () => Promise<T>) {
  const worker = await server.platform.startWorker(8);
  try {
    return await work();
  } finally {
    await worker.stop();
  }
}

/** Proposes a change, and plays its experiment by hand: to its end, or for `limit` trials. */
export async function compare(
  project: TestProject,
  proposal: object,
  { play = obedient, limit, ...effort }: { play?: Play; limit?: number; [field: string]: unknown } = {},
) {
  const modification = await project.post('/modifications', proposal);
  const { id } = await project.post(`/modifications/${modification.id}/validate`, effort);
  await playTrials(server.store, id, play, limit);
  return project.get(`/experiments/${id}`);
}

/** As `pawl serve` prints it. */
export async function signInLink(project: string, path = '', url = server.url) {
  const { code } = (await server.call('POST', '/sign-in-codes')).body;
  return `${url}/projects/${encodeURIComponent(project)}${path}#code=${code}`;
}

/** Opens a screen of the project as its operator. */
export async function signIn(project: string, path?: string, url?: string) {
  await page.goto(await signInLink(project, path, url));
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  await settled();
}

export const idInUrl = () => new URL(page.url()).pathname.split('/')[4]!;

export const see = (text: string | RegExp) => page.getByText(text).first().waitFor();

export const follow = (name: string | RegExp) =>
  page.getByRole('link', { name, exact: true }).first().click();

export const press = (name: string | RegExp) =>
  page.getByRole('button', { name, exact: true }).first().click();

/** Fills in the open dialog, confirms it, and waits for it to close. */
export async function confirm(name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value);
  await dialog.getByRole('button', { name, exact: true }).click();
  await dialog.waitFor({ state: 'detached' });
}

export async function act(name: string, fields?: Record<string, string>) {
  await press(name);
  await confirm(name, fields);
}

/** Until nothing is loading, charts included. */
export async function settled() {
  await page.locator('h1').waitFor();
  await page.locator('.loading, .chart:not(:has(svg))').first().waitFor({ state: 'detached' });
}

/** Goes to a path of the project without loading the app again. */
export async function visit(path: string, project = new URL(page.url()).pathname.split('/')[2]) {
  const url = `/projects/${project}${path}`;
  const before = await page.locator('h1').elementHandle();
  await page.evaluate(`history.pushState(null, '', ${JSON.stringify(url)})`);
  await before?.waitForElementState('hidden');
  await settled();
}

export async function seriousFindings(runOnly?: string[]) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
  const violations = await page.evaluate<axe.Result[]>(`axe.run(${options}).then((run) => run.violations)`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** Checks the open screen for accessibility, and that it fits a phone. Axe is costly, so the dark theme is optional. */
export async function expectUsable(name: string, { inTheDark = false } = {}) {
  expect.soft(await seriousFindings(), name).toEqual([]);
  await page.setViewportSize(PHONE);
  if (inTheDark) {
    await page.emulateMedia({ colorScheme: 'dark' });
    expect.soft(await seriousFindings(['color-contrast', 'scrollable-region-focusable']), name).toEqual([]);
  }
  expect
    .soft(await page.evaluate('document.documentElement.scrollWidth'), name)
    .toBeLessThanOrEqual(PHONE.width);
  await resetView();
}
