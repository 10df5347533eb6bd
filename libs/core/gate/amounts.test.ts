import { describe, expect, it } from 'vitest';
import { randomFactor } from './random.js';
import { mean } from './planning/rates.js';
import { runMany, runOnce, shareOf, trial, type Agent } from './testing/experiments.js';

/** An agent whose arms have these pass rates, and whose candidate uses `ratio` times the tokens. */
function spending(before: number, after: number, ratio: number): Agent {
  return (arm, task, random) => {
    const tokens = 1000 * (1 + (task % 5)) * randomFactor(random, 0.5);
    return arm === 'baseline'
      ? trial(random() < before, { tokens_per_task: tokens })
      : trial(random() < after, { tokens_per_task: tokens * ratio });
  };
}

describe('tokens as the primary metric', () => {
  const setup = { tasks: 40, primary: 'tokens_per_task' } as const;

  it('admits a saving once success is shown to be within its margin', () => {
    const { verdict, metrics } = runOnce(setup, spending(1, 1, 0.7)).read();
    expect(verdict).toBe('improved');
    expect(metrics.tokens_per_task).toMatchObject({ role: 'primary', finding: 'better' });
    expect(metrics.tokens_per_task!.interval![1]).toBeLessThan(0);
    expect(metrics.objective_success).toMatchObject({ role: 'guardrail', finding: 'within_tolerance' });
    expect(metrics.objective_success!.interval![0]).toBeGreaterThan(-0.05);
  });

  it.each([
    ['a saving that costs 15 points', spending(1, 0.85, 0.5), 'tradeoff'],
    ['a saving made by giving up', spending(1, 0, 0.1), 'regressed'],
    ['no saving', spending(1, 1, 1), 'no_gain'],
    ['twice the tokens', spending(1, 1, 2), 'regressed'],
  ] as const)('judges %s', (_name, agent, verdict) => {
    expect(shareOf(runMany(60, setup, agent), verdict)).toBeGreaterThan(0.9);
  });

  it('rarely admits a saving that costs the whole margin', () => {
    expect(shareOf(runMany(200, setup, spending(1, 0.95, 0.5)), 'improved')).toBeLessThan(0.08);
  });

  it.each([
    [0.1, 4],
    [0.034, 10],
    [0.02, 50],
    [0.02, 1e6],
  ])(
    'does not call cheaper what mostly saves 30%% but with chance %d costs %d times as much',
    (chance, factor) => {
      const gates = runMany(200, setup, (arm, _task, random) =>
        trial(true, { tokens_per_task: arm === 'baseline' ? 1 : random() < chance ? factor : 0.7 }),
      );
      expect(shareOf(gates, 'improved')).toBeLessThanOrEqual(0.1);
    },
  );

  it('sees rarer outliers under a higher cap', () => {
    const gates = runMany(100, { ...setup, policy: { outlierCap: 40 } }, (arm, _task, random) =>
      trial(true, { tokens_per_task: arm === 'baseline' ? 1 : random() < 0.01 ? 40 : 0.7 }),
    );
    expect(shareOf(gates, 'improved')).toBeLessThanOrEqual(0.05);
  });

  it('covers the true mean of heavy-tailed counts', () => {
    const gates = runMany(200, setup, (arm, _task, random) =>
      trial(true, { tokens_per_task: (arm === 'baseline' ? 1000 : 600) * randomFactor(random, 1.3) }),
    );
    const intervals = gates.map((gate) => gate.read().metrics.tokens_per_task!.interval!);
    expect(mean(intervals.map(([low, high]) => Number(low <= -400 && -400 <= high)))).toBeGreaterThan(0.9);
  });

  it('stops before the budget is spent when the margin is out of reach', () => {
    const gates = runMany(20, { ...setup, policy: { maxTrials: 400 } }, spending(0.5, 0.5, 0.2));
    const stopped = gates.filter((gate) => gate.read().summary.includes('too few trials are left'));
    expect(stopped.length).toBeGreaterThan(10);
    expect(stopped.every(({ verdict }) => verdict === 'inconclusive')).toBe(true);
    expect(mean(stopped.map(({ pairs }) => pairs))).toBeLessThan(150);
  });

  it('ends at once when the agent does not report them', () => {
    expect(runOnce(setup, () => trial(true)).read()).toMatchObject({
      verdict: 'inconclusive',
      pairs: 3,
      summary: expect.stringContaining('do not report tokens,'),
      health: { warnings: [{ code: 'primary_unreported' }] },
    });
  });
});

describe('a friction signal as the primary metric', () => {
  const setup = { tasks: 40, primary: 'repeated_errors' } as const;

  it('admits the removal of an occasional error', () => {
    const gates = runMany(40, setup, (arm, _task, random) =>
      trial(true, { repeated_errors: arm === 'baseline' && random() < 0.2 ? 2 : 0 }),
    );
    expect(shareOf(gates, 'improved')).toBeGreaterThan(0.9);
  });

  it('shows no gain when there is nothing to remove', () => {
    expect(runOnce(setup, () => trial(true, { repeated_errors: 0 })).read()).toMatchObject({
      verdict: 'no_gain',
      pairs: 30,
    });
  });
});

describe('guardrails on a gain in success', () => {
  it.each([
    ['the same tokens', spending(0.4, 0.8, 1), 'improved'],
    ['half as many again, for twice the solved tasks', spending(0.4, 0.8, 1.5), 'improved'],
    ['three times the tokens, for tasks that were never solved', spending(0, 1, 3), 'improved'],
    ['three times the tokens, though the gain is proven early', spending(0.5, 0.95, 3), 'tradeoff'],
  ] as const)('judge %s', (_name, agent, verdict) => {
    expect(shareOf(runMany(150, { tasks: 40 }, agent), verdict)).toBeGreaterThan(0.93);
  });

  const halfFixed =
    (baseline: Record<string, number>, candidate: Record<string, number>): Agent =>
    (arm, task) =>
      arm === 'baseline' ? trial(task % 2 === 0, baseline) : trial(true, candidate);

  it('judge cost and not tokens where the price is known', () => {
    const agent = halfFixed({ cost_usd: 1, tokens_per_task: 100 }, { cost_usd: 1, tokens_per_task: 900 });
    expect(runOnce({ tasks: 20 }, agent).read()).toMatchObject({
      verdict: 'improved',
      metrics: {
        cost_usd: { role: 'guardrail', finding: 'within_tolerance', perSolved: { candidate: 1 } },
        tokens_per_task: { role: 'info' },
      },
    });
  });

  it('judge tokens where the model is free', () => {
    const agent = halfFixed({ cost_usd: 0, tokens_per_task: 100 }, { cost_usd: 0, tokens_per_task: 900 });
    expect(runOnce({ tasks: 20 }, agent).read().summary).toContain(
      'tokens per solved task rose beyond the tolerance of 25%',
    );
  });

  it.each([
    [1, {}, 'improved'],
    [3, {}, 'tradeoff'],
    [3, { avoidable_prompts: 3 }, 'improved'],
    [3, { avoidable_prompts: null }, 'improved'],
  ])('judge %i more prompts under the tolerances %j', (prompts, tolerances, verdict) => {
    const agent = halfFixed({ avoidable_prompts: 0 }, { avoidable_prompts: prompts });
    expect(runOnce({ tasks: 20, policy: { tolerances } }, agent).verdict).toBe(verdict);
  });
});

describe('guardrails on bursty friction', () => {
  const helpful =
    (scale: number | null, extra = 0): Agent =>
    (arm, _task, random) => {
      const passed = random() < (arm === 'baseline' ? 0.3 : 0.7);
      const burst = () => Math.floor((scale ?? 0) * randomFactor(random, 1.5));
      const counts = {
        repeated_errors: burst() + (arm === 'candidate' ? extra : 0),
        retracements: burst(),
        avoidable_prompts: burst(),
        missing_tool_failures: burst(),
      };
      return trial(passed, scale === null ? {} : counts);
    };
  const run = (agent: Agent) => runMany(200, { tasks: 40 }, agent);
  const meanPairs = (agent: Agent) => mean(run(agent).map(({ pairs }) => pairs));

  it.each([0.3, 1, 3])('neither spoil a gain nor delay it long, with counts of about %d', (scale) => {
    expect(shareOf(run(helpful(scale)), 'tradeoff')).toBeLessThan(0.01);
    expect(meanPairs(helpful(scale))).toBeLessThan(meanPairs(helpful(null)) + 10);
  });

  it('still catch three more errors a trial', () => {
    expect(shareOf(run(helpful(0.5, 3)), 'tradeoff')).toBeGreaterThan(0.85);
  });
});
