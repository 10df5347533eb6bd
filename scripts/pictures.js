// Takes the pictures in docs/images: it runs the demo in a new data folder, and opens its dashboard in Chromium.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { launchChromium } from '../dist/bench/support/chromium.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const WIDTH = 1280;
const MARGIN = 16;

const home = await mkdtemp(path.join(tmpdir(), 'pawl-pictures-'));
const pawl = execa({ cwd: home, env: { PAWL_HOME: home, PAWL_URL: '', PAWL_PROJECT: 'demo' } });
const bin = path.join(root, 'bin/pawl.js');

/** The page from its top to the end of `last`. */
async function take(page, url, last, name) {
  await page.goto(url);
  await page.locator(last).first().waitFor();
  await page.locator('.loading, .chart:not(:has(svg))').first().waitFor({ state: 'detached' });
  const { y, height } = await page.locator(last).first().boundingBox();
  const clip = { x: 0, y: 0, width: WIDTH, height: y + height + MARGIN };
  await page.screenshot({ path: path.join(root, 'docs/images', name), fullPage: true, clip });
}

try {
  const { rules, experiments } = JSON.parse((await pawl('node', [bin, 'demo', '--json'])).stdout);
  const gain = experiments.find(
    ({ verdict, purpose, primary }) =>
      purpose === 'validation' && verdict === 'improved' && primary === 'objective_success',
  );
  const server = pawl('node', [bin, 'serve', '--port', '0', '--concurrency', '0'], { reject: false });
  const browser = await launchChromium();
  try {
    let link;
    for await (const line of createInterface(server.stdout))
      if ((link = /^Dashboard: (.*)/.exec(line)?.[1])) break;
    const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 }, reducedMotion: 'reduce' });
    await page.goto(link);
    await page.getByRole('button', { name: 'Sign out' }).waitFor();
    const project = new URL('/projects/demo', link).href;
    await take(page, `${project}/rules/${rules.id}`, '.card:has(.rule-file)', 'rules.png');
    await take(page, `${project}/experiments/${gain.id}`, '.columns:has(.chart)', 'experiment.png');
  } finally {
    await browser.close();
    server.kill();
    await server;
  }
} finally {
  await rm(home, { recursive: true, force: true });
}
