import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { designSchema } from './design.js';
import { Gate } from './gate.js';
import type { Pair } from './pair.js';
import { readingSchema } from './reading.js';
import { designOf, runMany, runOnce, shareOf, trial, type Agent } from './testing/experiments.js';

const fixesAll: Agent = (arm) => trial(arm === 'candidate');

describe.each([1, 3, 10])('a deterministic agent on %i tasks', (tasks) => {
  it('is admitted within 8 pairs when it fixes them all', () => {
    const reading = runOnce({ tasks }, fixesAll).read();
    expect(reading.verdict).toBe('improved');
    expect(reading.pairs).toBeLessThanOrEqual(8);
    expect(reading.metrics).toEqual({
      objective_success: expect.objectContaining({ baseline: 0, candidate: 1, delta: 1, finding: 'better' }),
    });
  });

  it.each([true, false])('shows no gain when both arms always give %s', (passed) => {
    const gate = runOnce({ tasks }, () => trial(passed));
    expect(gate.verdict).toBe('no_gain');
    expect(gate.pairs).toBeLessThan(60);
  });

  it('has regressed within 8 pairs when it breaks them all', () => {
    const gate = runOnce({ tasks }, (arm) => trial(arm === 'baseline'));
    expect(gate.verdict).toBe('regressed');
    expect(gate.pairs).toBeLessThanOrEqual(8);
  });

  it('is admitted with a warning when it fixes one, whatever the draws', () => {
    for (const gate of runMany(50, { tasks }, (arm, task) => trial(task > 0 || arm === 'candidate'))) {
      expect(gate.read()).toMatchObject({
        verdict: 'improved',
        health: {
          healthy: true,
          warnings: [{ code: 'single_task_gain', message: expect.stringContaining('"0"') }],
        },
      });
    }
  });

  it('has regressed when it breaks one, whatever the draws', () => {
    const gates = runMany(50, { tasks }, (arm, task) => trial(task > 0 || arm === 'baseline'));
    expect(shareOf(gates, 'regressed')).toBe(1);
  });
});

describe('a gate', () => {
  it('does not warn of a gain that is spread over tasks', () => {
    expect(runOnce({ tasks: 5 }, fixesAll).read().health.warnings).toEqual([]);
  });

  it('claims nothing before the first pair', () => {
    expect(new Gate(designOf({ tasks: 5 })).read()).toMatchObject({
      verdict: null,
      summary: 'No pair has been scored yet.',
      confidence: 0.9,
      metrics: {},
      evidence: { gain: 0, futility: 0 },
    });
  });

  it('ignores pairs after its verdict', () => {
    const gate = runOnce({ tasks: 5 }, fixesAll);
    const reading = gate.read();
    gate.add({ baseline: trial(true), candidate: trial(false) });
    expect(gate.read()).toEqual(reading);
  });

  it('asks for more pairs at a lower alpha', () => {
    expect(runOnce({ tasks: 5, alpha: 0.001 }, fixesAll).pairs).toBeGreaterThan(
      runOnce({ tasks: 5 }, fixesAll).pairs,
    );
  });

  it('is inconclusive when the trials run out', () => {
    expect(runOnce({ tasks: 5, policy: { maxTrials: 7 } }, fixesAll).read()).toMatchObject({
      verdict: 'inconclusive',
      pairs: 3,
      summary: expect.stringContaining('The trials ran out'),
    });
  });

  it('draws tasks evenly, and independently of the draw before', () => {
    const gate = new Gate(designOf({ tasks: 7 }));
    const counts = new Map<string, number>();
    for (let index = 0; index < 98_000; index += 2) {
      const cell = gate.draw(index) + gate.draw(index + 1);
      counts.set(cell, (counts.get(cell) ?? 0) + 1);
    }
    const chiSquare = [...counts.values()].reduce((sum, count) => sum + (count - 1000) ** 2 / 1000, 0);
    expect(counts.size).toBe(49);
    expect(chiSquare).toBeLessThan(84);
  });

  it('keeps the draws of a stored design', () => {
    const gate = new Gate(designSchema.parse(JSON.parse(JSON.stringify(designOf({ tasks: 10 })))));
    expect([5, 4, 3, 2, 1, 0].map((index) => gate.draw(index)).join('')).toMatchInlineSnapshot(`"612904"`);
  });
});

describe('missing trials', () => {
  const losing =
    (rates: { baseline: number; candidate: number }): Agent =>
    (arm, task, random) =>
      random() < rates[arm] ? null : fixesAll(arm, task, random);

  it('end an experiment soon when all are lost, and leave room to extend it', () => {
    const gate = runOnce({ tasks: 5 }, () => null);
    expect(gate.read()).toMatchObject({ verdict: 'inconclusive', metrics: {}, health: { healthy: false } });
    expect(gate.pairs).toBeLessThan(15);
    expect(runOnce({ tasks: 5, policy: { maxTrials: 2400 } }, () => null).pairs).toBeGreaterThan(gate.pairs);
  });

  it('cannot turn lost failures into a gain', () => {
    const gates = runMany(100, { tasks: 30 }, (arm, _task, random) => {
      const passed = random() < 0.5;
      return arm === 'candidate' && !passed ? null : trial(passed);
    });
    expect(shareOf(gates, 'inconclusive')).toBe(1);
    expect(gates[0]!.read().health.warnings.map(({ code }) => code)).toEqual([
      'missing_pairs',
      'missing_gap',
    ]);
  });

  it('bar a gain when they are few but all in one arm', () => {
    let calls = 0;
    const gate = runOnce({ tasks: 5 }, (arm) =>
      arm === 'candidate' && calls++ % 12 === 0 ? null : trial(arm === 'candidate'),
    );
    expect(gate.read()).toMatchObject({
      verdict: 'inconclusive',
      metrics: { objective_success: { finding: 'undecided' } },
      health: { healthy: false, warnings: [{ code: 'missing_gap' }] },
    });
  });

  it('only delay a verdict when they are rare', () => {
    expect(shareOf(runMany(100, { tasks: 5 }, losing({ baseline: 0.02, candidate: 0.02 })), 'improved')).toBe(
      1,
    );
  });
});

describe('on any pairs', () => {
  const measures = (passes: number, most: number) =>
    fc.oneof(
      { weight: 1, arbitrary: fc.constant(null) },
      {
        weight: 80,
        arbitrary: fc.record({
          objective_success: fc.nat(9).map((roll): 0 | 1 => (roll < passes ? 1 : 0)),
          tokens_per_task: fc.nat(most),
          repeated_errors: fc.nat(1),
        }),
      },
    );
  const histories = fc
    .tuple(fc.nat(10), fc.nat(10), fc.constantFrom(0, 100, 1000, 1e7))
    .chain(([before, after, most]) =>
      fc.array(fc.record({ baseline: measures(before, 1000), candidate: measures(after, most) }), {
        minLength: 120,
        maxLength: 120,
      }),
    );
  const primaries = fc.constantFrom('objective_success', 'tokens_per_task');

  it('each reading is well formed and agrees with its verdict', () => {
    fc.assert(
      fc.property(histories, primaries, (pairs: Pair[], primary) => {
        const gate = new Gate(designOf({ tasks: 12, primary, policy: { maxTrials: 240 } }));
        for (const pair of pairs) {
          gate.add(pair);
          if (gate.pairs % 20 !== 1 && gate.verdict === null) continue;
          for (const { delta, interval } of Object.values(readingSchema.parse(gate.read()).metrics)) {
            expect(interval === null || (interval[0] <= delta && delta <= interval[1])).toBe(true);
          }
          if (gate.verdict) break;
        }
        const { verdict, metrics, health } = gate.read();
        const [low, high] = metrics[primary]?.interval ?? [-Infinity, Infinity];
        const better = primary === 'objective_success' ? low > 0 : high < 0;
        expect(verdict).not.toBeNull();
        if (verdict === 'inconclusive') return;
        expect(health.healthy).toBe(true);
        if (verdict === 'regressed')
          expect([metrics.objective_success?.finding, metrics[primary]?.finding]).toContain('worse');
        else expect(better).toBe(verdict !== 'no_gain');
      }),
      { seed: 1, numRuns: 150, endOnFailure: true },
    );
  });

  it('a larger budget changes neither the draws nor the evidence so far', () => {
    fc.assert(
      fc.property(
        histories,
        primaries,
        fc.integer({ min: 2, max: 200 }),
        (pairs: Pair[], primary, maxTrials) => {
          const [short, long] = [maxTrials, 5000].map(
            (maxTrials) => new Gate(designOf({ tasks: 12, primary, policy: { maxTrials } })),
          ) as [Gate, Gate];
          for (const pair of pairs) {
            if (short.verdict) break;
            short.add(pair);
            long.add(pair);
          }
          expect(long.draw(short.pairs)).toBe(short.draw(short.pairs));
          expect(long.read().metrics).toEqual(short.read().metrics);
          if (short.verdict !== 'inconclusive') expect(long.verdict).toBe(short.verdict);
        },
      ),
      { seed: 1, numRuns: 60, endOnFailure: true },
    );
  });
});
