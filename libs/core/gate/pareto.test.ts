import fc from 'fast-check';
import { expect, it } from 'vitest';
import { paretoFrontier, type MetricValues } from './pareto.js';

const frontier = (items: MetricValues[]) => paretoFrontier(items, (values) => values);

it('keeps what nothing beats on every metric, ties included', () => {
  const cheap = { objective_success: 0.5, cost_usd: 1 };
  const good = { objective_success: 0.8, cost_usd: 3 };
  const beaten = { objective_success: 0.5, cost_usd: 2 };
  expect(frontier([beaten, cheap, good, { ...good }])).toEqual([cheap, good, good]);
});

it('takes an unknown cost for neither zero nor a reason to stay', () => {
  const priced = { objective_success: 0.5, cost_usd: 1 };
  expect(frontier([priced, { objective_success: 0.9 }])).toHaveLength(2);
  expect(frontier([priced, { objective_success: 0.4 }])).toEqual([priced]);
});

it('is never empty, and is its own frontier', () => {
  const values = fc.record(
    { objective_success: fc.nat(3), cost_usd: fc.nat(3), turns_per_task: fc.nat(3) },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(fc.array(values, { minLength: 1 }), (items) => {
      const kept = frontier(items);
      expect(kept.length).toBeGreaterThan(0);
      expect(frontier(kept)).toEqual(kept);
    }),
    { seed: 1 },
  );
});
