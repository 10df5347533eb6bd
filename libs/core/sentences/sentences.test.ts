import { expect, it } from 'vitest';
import { Gate } from '../gate/gate.js';
import { designOf, type Setup, trial } from '../gate/testing/experiments.js';
import { nextStepOf } from './next-step.js';
import { progressOf } from './progress.js';
import { sizeText } from './rule.js';

it('counts only the tokens of rules that are in every request', () => {
  expect(sizeText([{ tokens: 7 }, { tokens: 100, scope: ['src/**'] }])).toBe(
    '2 rules, about 7 tokens in every request',
  );
});

it.each([
  [true, null],
  [false, 'mend'],
])('after a test of rules whose health is %s, the next step is %s', (healthy, step) => {
  const test = { status: 'finished', purpose: 'rules', verdict: null, stale: [], health: { healthy } };
  expect(nextStepOf(test as any)).toBe(step);
});

/** The progress after each of 30 pairs, in which the candidate wins on the primary metric and the rest is noise. */
function course({ primary = 'objective_success', goal = 'gain' }: Partial<Setup>) {
  const gate = new Gate(designOf({ tasks: 40, primary, goal }));
  const seen = [];
  for (let pair = 0; pair < 30; pair++) {
    const arm = (isCandidate: boolean) => ({
      ...trial(isCandidate === (pair % 2 === 0), { turns_per_task: isCandidate && pair % 3 === 0 ? 14 : 5 }),
      [primary]: Number(isCandidate),
    });
    gate.add({ baseline: arm(false), candidate: arm(true) });
    if (gate.isOver) break;
    seen.push(progressOf({ ...gate.read(), purpose: 'validation', primary, goal }));
  }
  return seen;
}

it.each([
  [{}, 'a gain', 'turns per task'],
  [{ goal: 'no_harm' }, 'no drop', 'turns per task'],
  [{ primary: 'check:lint' }, 'a gain', 'success'],
] as const)('names the open guardrails in place of a figure, once %o is shown', (setup, claim, open) => {
  const seen = course(setup);
  const shownAt = seen.findIndex(({ text }) => text.startsWith('waiting'));
  expect(seen[shownAt - 1]!.text).toMatch(new RegExp(`^evidence for ${claim} \\d\\d?%$`));
  for (const progress of seen.slice(shownAt))
    expect(progress).toEqual({ share: 1, text: expect.stringContaining(`waiting on ${open}`) });
});
