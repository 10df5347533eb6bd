import { beforeEach } from 'vitest';
import { workingLevel } from '#sandbox/testing/test-sandbox';
import { requires } from '../../../test/support/requires.js';

/** For a file whose tests run real agents, at whichever level works. */
export function requireSandbox() {
  beforeEach(async (context) => requires(context, await workingLevel(), 'a working sandbox'));
}
