// Times the dashboard's two largest screens in headless Chromium, against the real API and Postgres.
//
// The rows are written straight into the store: an experiment of 2,000 trials on 100 tasks, and a trace of
// 5,000 events. Each round opens the screen's URL in a new profile, so no script, font or data is cached.
// Opening that profile's window keeps both cores busy by itself, so the navigation waits for `--settle`.
// "Shown" runs from the start of that navigation to the first frame after all of it is there: for the
// experiment, every pair in the grid and both charts; for the trace, every event read and the first ones
// drawn. Then the screen scrolls by 60 pixels a frame for 240 frames, turning at its ends, and the gaps
// between frames are taken; at 60 Hz a gap is 16.7 ms. The server is warmed by one untimed round, and the
// median of the rounds is reported. Chromium draws without a GPU, and shares the cores with the server.
// The CPU times are those of the page's main thread, which other load on the machine changes little.
import { Command } from 'commander';
import type { Browser } from 'playwright-core';
import { createApi } from '#api/client/client';
import { Platform } from '../apps/cli/server/platform.js';
import { EVENTS, PAIRS, seed } from './dashboard/seed.js';
import { launchChromium } from './support/chromium.js';
import { machine, parseCount } from './support/measure.js';
import { SOLVE, withProject } from './support/project.js';

const FRAMES = 240;
const PIXELS_A_FRAME = 60;

interface Screen {
  name: string;
  url: string;
  /** These two are expressions, for the page to evaluate. */
  isShown: string;
  scroller: string;
}

const { rounds, settle } = new Command('bench:dashboard')
  .description('Times a large experiment and a long trace in the dashboard.')
  .option('--rounds <n>', 'rounds, of which the median counts', parseCount, 5)
  .option(
    '--settle <ms>',
    "time for each new window to finish opening, before the page's clock starts",
    Number,
    1000,
  )
  .parse()
  .opts<{ rounds: number; settle: number }>();

const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? NaN;

async function measure(
  browser: Browser,
  token: string,
  { url, isShown, scroller }: Screen,
): Promise<Record<string, number>> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(`
    localStorage.setItem('pawl.token', ${JSON.stringify(token)});
    window.shown = new Promise((resolve) => {
      const look = () => requestAnimationFrame(${isShown} ? () => resolve(performance.now()) : look);
      requestAnimationFrame(look);
    });
    window.late = new Promise((_, reject) => setTimeout(reject, 60_000, new Error('It never showed.')));`);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable');
  const busyMs = async (): Promise<number> => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * (metrics.find(({ name }) => name === 'ThreadTime')?.value ?? NaN);
  };
  await page.waitForTimeout(settle);
  await page.goto(url, { waitUntil: 'commit' });
  const shown = await page.evaluate<number>('Promise.race([shown, late])');
  const toShow = await busyMs();
  const gaps = await page.evaluate<number[]>(`(async () => {
    const [element, gaps] = [${scroller}, []];
    let [step, last] = [${PIXELS_A_FRAME}, await new Promise(requestAnimationFrame)];
    if (element.scrollHeight < 2 * element.clientHeight) throw new Error('There is too little to scroll.');
    while (gaps.length < ${FRAMES}) {
      const before = element.scrollTop;
      element.scrollTop += step;
      if (element.scrollTop === before) step = -step;
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  })()`);
  const toScroll = (await busyMs()) - toShow;
  await page.close();
  return {
    'shown, ms': shown,
    'its CPU, ms': toShow,
    'median frame, ms': quantile(gaps, 0.5),
    '95th percentile, ms': quantile(gaps, 0.95),
    'longest, ms': quantile(gaps, 1),
    'CPU a frame, ms': toScroll / FRAMES,
  };
}

console.log(machine());

await withProject(SOLVE, async (project) => {
  const platform = await Platform.open({ PATH: process.env.PATH, PAWL_HOME: project.home }, 'file');
  try {
    const { url, localToken } = await platform.startApi('127.0.0.1', 0);
    const { experimentId, sessionId } = await seed(platform.store, createApi(url, localToken), project);
    const browser = await launchChromium();
    platform.onClose(() => browser.close());
    const screens: Screen[] = [
      {
        name: `experiment of ${2 * PAIRS} trials`,
        url: `${url}/projects/bench/experiments/${experimentId}?tasks=all`,
        isShown: `document.getElementsByClassName('pair').length === ${PAIRS} && document.querySelectorAll('.chart .recharts-line').length === 3`,
        scroller: 'document.scrollingElement',
      },
      {
        name: `trace of ${EVENTS} events`,
        url: `${url}/projects/bench/sessions/${sessionId}`,
        isShown: `document.querySelector('.event') && document.querySelector('.transcript-bar').textContent.startsWith('${EVENTS.toLocaleString('en')} events')`,
        scroller: `document.querySelector('.transcript')`,
      },
    ];
    const table: Record<string, Record<string, number>> = {};
    for (const screen of screens) {
      const names = Object.keys(await measure(browser, localToken, screen));
      const results: Record<string, number>[] = [];
      while (results.length < rounds) results.push(await measure(browser, localToken, screen));
      const median = (name: string): number =>
        quantile(
          results.map((result) => result[name] ?? NaN),
          0.5,
        );
      table[screen.name] = Object.fromEntries(names.map((name) => [name, Number(median(name).toFixed(1))]));
    }
    console.log(`Chromium ${browser.version()}; the median of ${rounds} rounds.`);
    console.table(table);
  } finally {
    await platform.close();
  }
});
