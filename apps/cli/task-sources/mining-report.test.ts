import { expect, test } from 'vitest';
import type { Outcome } from '#formats/task-imports/admit';
import { miningReport } from './mining-report.js';

function stepsAfter(reasons: string[], halt?: Outcome['halt']) {
  const leftOut = reasons.map((reason) => ({ id: 'commit-1', reason, detail: '' })) as Outcome['leftOut'];
  const outcome = { written: [], unchecked: [], leftOut, halt };
  return miningReport(outcome, { limit: 30, maxCommits: 1000, isShallow: false }).nextSteps;
}

test('after a halt it names the remedy for that, and none for the prompts', () => {
  expect(stepsAfter(['setup_fails', 'states_fix'], { cause: 'no_network', count: 3 })).toEqual([
    expect.stringMatching(/^Stopped after 3 commits .* HTTPS_PROXY/),
    expect.stringContaining('pawl eval new'),
  ]);
});

test('with no task it gives the two commonest remedies, each once', () => {
  expect(stepsAfter(['no_prompt', 'states_fix', 'says_too_little', 'solution_fails'])).toEqual([
    expect.stringContaining('--model'),
    expect.stringContaining('--test-command'),
    expect.stringContaining('pawl eval new'),
  ]);
});
