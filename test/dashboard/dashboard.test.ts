import { describe } from 'vitest';
import './browser.js';

const PARTS = [
  'access',
  'overview',
  'decisions',
  'experiments',
  'figures',
  'arms',
  'batches',
  'sessions',
  'rules',
  'screens',
  'outages',
  'origins',
];

// One file, so that the server and Chromium start once. A test that changes a project has one of its own.
describe.each(PARTS)('%s', async (part) => {
  await import(/* @vite-ignore */ `./${part}.ts`);
});
