import { expect, test } from 'vitest';
import { costOf, priceOf } from './prices.js';

const tokens = { inputTokens: 1e6, outputTokens: 1e5, cacheReadTokens: 2e6, cacheWriteTokens: 4e5 };

test('prices each kind of token', () => {
  expect(costOf(tokens, priceOf('claude-sonnet-4-6', {}))).toBeCloseTo(3 + 1.5 + 0.6 + 1.5);
  expect(priceOf('claude-haiku-4-5-20251001', {})?.output).toBe(5);
});

test("the operator's price comes first", () => {
  const free = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(costOf(tokens, priceOf('claude-sonnet-4-6', { 'claude-sonnet-4-6': free }))).toBe(0);
});

test('an unknown price is unknown, not zero', () => {
  expect(costOf(tokens, priceOf('constructor', {}))).toBeNull();
  expect(costOf(tokens, { input: 1, output: 1 })).toBeNull();
  expect(costOf({ ...tokens, cacheReadTokens: 0, cacheWriteTokens: 0 }, { input: 1, output: 1 })).toBeCloseTo(
    1.1,
  );
});
