import { z } from 'zod';
import type { Usage } from './usage.js';

const perMillion = z.number().min(0);

/** Dollars per million tokens, by model name. */
export const pricesSchema = z.record(
  z.string(),
  z.strictObject({
    input: perMillion,
    output: perMillion,
    cacheRead: perMillion.optional(),
    cacheWrite: perMillion.optional(),
  }),
);
export type Prices = z.infer<typeof pricesSchema>;

function claude(input: number, output: number): Prices[string] {
  return { input, output, cacheRead: input / 10, cacheWrite: input * 1.25 };
}

/** List prices, with cache writes that last five minutes. docs/agent.md names the sources. */
export const LIST_PRICES: Prices = {
  'claude-opus-5': claude(5, 25),
  'claude-opus-4-8': claude(5, 25),
  'claude-opus-4-7': claude(5, 25),
  'claude-opus-4-6': claude(5, 25),
  'claude-opus-4-5': claude(5, 25),
  'claude-sonnet-5': claude(2, 10),
  'claude-sonnet-4-6': claude(3, 15),
  'claude-haiku-4-5': claude(1, 5),
  'gpt-5.4-mini': { input: 0.75, output: 4.5, cacheRead: 0.075 },
  'gpt-5.2': { input: 1.75, output: 14, cacheRead: 0.175 },
  'gpt-5-mini': { input: 0.25, output: 2, cacheRead: 0.025 },
};

/** The operator's price, else the list price. A dated snapshot costs what its model costs. */
export function priceOf(model: string, prices: Prices): Prices[string] | undefined {
  const known = new Map(Object.entries({ ...LIST_PRICES, ...prices }));
  return known.get(model) ?? known.get(model.replace(/-\d{4}-?\d{2}-?\d{2}$/, ''));
}

export type Tokens = Omit<Usage, 'costUsd'>;

/** Null when the model has no price, or when it has none for a kind of token that was used. */
export function costOf(tokens: Tokens, price: Prices[string] | undefined): number | null {
  if (!price) return null;
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = tokens;
  if (cacheReadTokens > 0 && price.cacheRead === undefined) return null;
  if (cacheWriteTokens > 0 && price.cacheWrite === undefined) return null;
  const cached = cacheReadTokens * (price.cacheRead ?? 0) + cacheWriteTokens * (price.cacheWrite ?? 0);
  return (inputTokens * price.input + outputTokens * price.output + cached) / 1e6;
}
