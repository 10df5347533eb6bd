import { describe } from 'vitest';
import './browser.js';

// One file, so that the server and Chromium start once. The tests go on from each other, in order.
describe('journeys', async () => {
  await import('./journeys.js');
});
describe('screens', async () => {
  await import('./screens.js');
});
