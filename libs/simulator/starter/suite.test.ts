import { expect, test } from 'vitest';
import { starterTrials } from '../testing/starter-trials.js';

const { suite, trial } = await starterTrials();

test.each(suite.tasks)('$id fails as it starts and passes with its solution', async ({ id }) => {
  const [start, solution] = await Promise.all([
    trial(id, { mode: 'start' }),
    trial(id, { mode: 'solution' }),
  ]);
  expect(start.passed).toBe(false);
  expect(solution.passed, solution.verdict).toBe(true);
});
