import { composeHarness } from '#core/harness';
import { limitsSchema } from '#core/limits';
import { createRunner } from '../runner.js';
import { MemoryBlobs } from './memory-blobs.js';

export function main(home: string, run: string) {
  const blobs = new MemoryBlobs();
  return createRunner({ home, blobs, env: process.env }).runSession(
    {
      workspace: blobs.addTree({}),
      prompt: 'Wait.',
      agent: { kind: 'command', run, env: {}, mounts: [], network: [] },
      harness: composeHarness([]),
      limits: limitsSchema.parse({}),
      prices: {},
      privatePaths: [],
    },
    { emit: () => undefined, signal: new AbortController().signal },
  );
}
