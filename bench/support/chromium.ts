import { spawnSync } from 'node:child_process';
import { type Browser, chromium } from 'playwright-core';

/** The headless shell draws the same pages for about half the CPU time. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** The machine's own browser, for the tests, the benchmark and the pictures. Empty if it has none. */
export const CHROMIUM: string = spawnSync(NAMES.map((name) => `command -v ${name}`).join(' || '), {
  shell: true,
  encoding: 'utf8',
}).stdout.trim();

export function launchChromium(): Promise<Browser> {
  if (!CHROMIUM) throw new Error('This needs Chromium on PATH.');
  return chromium.launch({ executablePath: CHROMIUM, args: ['--disable-gpu', '--disable-quic'] });
}
