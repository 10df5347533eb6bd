import { expect, test } from 'vitest';
import { checkTask } from './check-task.js';

/** With a runner whose tests pass as `passes` says, by the mode and the round. */
async function check(passes: (isSolved: boolean, round: number) => Record<string, boolean>) {
  let runs = 0;
  const runTrial = async ({ mode }: { mode: string }) => {
    const results = passes(mode === 'solution', Math.floor(runs++ / 2));
    const named = (outcome: boolean) => Object.keys(results).filter((name) => results[name] === outcome);
    const passed = named(false).length === 0;
    const criterion = { passed, exitCode: Number(!passed), output: '' };
    return { passed, criteria: [{ ...criterion, passedTests: named(true), failedTests: named(false) }] };
  };
  const task = { files: {}, spec: { solve: 'true', criteria: [] } };
  const options = { rounds: 2, signal: new AbortController().signal, changedTests: ['keeps digits'] };
  return { ...(await checkTask({ runTrial } as any, { task } as any, options)), runs };
}

test("the change's own tests, and their groups, are listed after the rounds that were asked for", async () => {
  expect(
    await check((isSolved) => ({ TestSlug: isSolved, 'TestSlug/keeps_digits': isSolved })),
  ).toMatchObject({
    tests: { failToPass: ['TestSlug', 'TestSlug/keeps_digits'] },
    runs: 4,
  });
});

test('so are the cases of a test with parameters', async () =>
  expect(await check((isSolved) => ({ 'parses[3]': isSolved }))).toMatchObject({ finding: 'ok', runs: 4 }));

test('an untouched test that seems to turn green must do so in more rounds', async () => {
  const byChance = (isSolved: boolean, round: number) => isSolved || round === 3;
  expect(await check((isSolved) => ({ 'is fast': isSolved }))).toMatchObject({ finding: 'ok', runs: 10 });
  expect(await check((...run) => ({ 'is fast': byChance(...run) }))).toMatchObject({ finding: 'flaky' });
  const { tests } = await check((...run) => ({ 'is fast': byChance(...run), 'keeps digits': run[0] }));
  expect(tests).toEqual({ failToPass: ['keeps digits'] });
});

test('a start that hangs is waited for only once', async () => {
  const limits: number[] = [];
  const runTrial = async ({ mode, task }: any) => {
    const passed = mode === 'solution';
    if (!passed) limits.push(task.spec.criteria[0].timeoutSeconds);
    return { passed, criteria: [{ passed, timedOut: !passed, output: '' }] };
  };
  const task = { files: {}, spec: { solve: 'true', criteria: [{ command: 'test', timeoutSeconds: 600 }] } };
  await checkTask({ runTrial } as any, { task } as any, { rounds: 3, signal: new AbortController().signal });
  expect(limits).toEqual([120, 10, 10]);
});

test("a commit's solution that hangs gets ten minutes, and no other command is worth a try", async () => {
  const runTrial = async ({ task }: any) => ({
    passed: false,
    criteria: [{ passed: false, timedOut: true, output: `${task.spec.criteria[0].timeoutSeconds} s` }],
  });
  const task = { files: {}, spec: { solve: 'true', criteria: [{ command: 'test', timeoutSeconds: 1800 }] } };
  const options = { rounds: 2, signal: new AbortController().signal, changedTests: [] };
  expect(await checkTask({ runTrial } as any, { task } as any, options)).toEqual({
    finding: 'solution_fails',
    output: '600 s',
    testsRan: true,
  });
});
