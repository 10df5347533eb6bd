import { expect, test } from 'vitest';
import { tempFolder } from '../../../test/support/files.js';
import { LeftOut } from './draft.js';
import { prover } from './prove.js';

const specOf = (setup: string) => ({ prompt: 'Add.', setup, criteria: [{ id: 'tests', command: 'true' }] });
const draft = {
  credit: 'A test',
  parts: {},
  spec: specOf('first'),
  fallbacks: ['second', 'third'].map(specOf),
};
const OUTAGE = 'The setup of task a could not reach a server.';

test.each([
  [{ first: 'No such version.' }, ['first', 'second']],
  [{ first: OUTAGE }, ['first']],
  [{ first: 'No such version.', second: OUTAGE }, ['first', 'second', 'third']],
])('when setups fail with %o, it tries %o', async (failures: Record<string, string>, expected) => {
  const folder = tempFolder({ 'a/workspace/a.txt': '' });
  const tried: string[] = [];
  const prove = prover(folder, async ({ task }) => {
    const setup = task.spec.setup!;
    tried.push(setup);
    if (failures[setup]) throw new LeftOut('setup_fails', failures[setup]);
    return undefined;
  });
  await prove(`${folder}/a`, draft).catch((error) => expect(error).toBeInstanceOf(LeftOut));
  expect(tried).toEqual(expected);
});
