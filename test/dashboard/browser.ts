import axe from 'axe-core';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterEach, beforeEach, expect } from 'vitest';
import { atEnd } from '../support/files.js';
import { findProgram, requires } from '../support/requires.js';
import type { TestServer } from '../support/server.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
let browser: Browser | undefined;

/** What the pages of the running test have complained of. A test that expects a complaint takes it out. */
export const complaints: string[] = [];

beforeEach((context) => requires(context, executablePath, 'Chromium'));
afterEach(() => expect(complaints.splice(0)).toEqual([]));

/** In a profile of its own. */
export async function newPage(options: BrowserContextOptions = {}) {
  if (!browser) {
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    atEnd(() => browser?.close());
  }
  const page = await browser.newPage({ reducedMotion: 'reduce', ...options });
  page.setDefaultTimeout(90_000);
  page.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) complaints.push(message.text());
  });
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('dialog', (dialog) => {
    complaints.push(`A script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  return page;
}

/** As `pawl serve` prints it. */
export async function signInLink(server: TestServer, project: string, token = server.token) {
  const { code } = (await server.call('POST', '/sign-in-codes', undefined, token)).body;
  return `${server.url}/projects/${encodeURIComponent(project)}#code=${code}`;
}

export async function signedIn(server: TestServer, project: string, token?: string) {
  const page = await newPage();
  await page.goto(await signInLink(server, project, token));
  await see(page, /Generation \d+ is live/);
  return page;
}

export const see = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();

export const follow = (page: Page, name: string | RegExp) =>
  page.getByRole('link', { name, exact: true }).first().click();

export const press = (page: Page, name: string | RegExp) =>
  page.getByRole('button', { name, exact: true }).first().click();

/** Fills in the open dialog, confirms it, and waits for it to close. */
export async function confirm(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value);
  await dialog.getByRole('button', { name, exact: true }).click();
  await dialog.waitFor({ state: 'detached' });
}

export async function act(page: Page, name: string, fields?: Record<string, string>) {
  await press(page, name);
  await confirm(page, name, fields);
}

/** Until nothing is loading, charts included. */
export async function settled(page: Page) {
  await page.locator('h1').waitFor();
  await page.locator('.loading, .chart:not(:has(svg))').first().waitFor({ state: 'detached' });
}

/** Goes to a path of the project without loading the app again. */
export async function visit(page: Page, path: string) {
  const url = new URL(page.url()).pathname.split('/').slice(0, 3).join('/') + path;
  const before = await page.locator('h1').elementHandle();
  await page.evaluate(`history.pushState(null, '', ${JSON.stringify(url)})`);
  await before?.waitForElementState('hidden');
  await settled(page);
}

export async function seriousFindings(page: Page, runOnly?: string[]) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const options = JSON.stringify({ runOnly, resultTypes: ['violations'] });
  const violations = await page.evaluate<axe.Result[]>(`axe.run(${options}).then((run) => run.violations)`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
