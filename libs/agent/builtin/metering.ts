import type { Bound } from '#core/meter';
import { costOf, type Prices, type Tokens } from '#core/prices';
import type { Usage } from '#core/usage';

type Price = Prices[string] | undefined;

/** What Anthropic charges to write the cache, where a price names no figure for that. */
const CACHE_WRITE_FACTOR = 1.25;

/** The most tokens that a request can take in, and give out. */
export interface Size {
  input: number;
  output: number;
}

function completed(price: NonNullable<Price>): Required<NonNullable<Price>> {
  const { input, output, cacheRead = input, cacheWrite = input * CACHE_WRITE_FACTOR } = price;
  return { input, output, cacheRead, cacheWrite };
}

/** Any of the input may be billed at the dearest rate. */
export function boundOf(size: Size, price: Price): Bound {
  const tokens = size.input + size.output;
  if (!price) return { tokens, usd: null };
  const { input, output, cacheRead, cacheWrite } = completed(price);
  return { tokens, usd: (size.input * Math.max(input, cacheRead, cacheWrite) + size.output * output) / 1e6 };
}

/** A price that leaves out the cache must not make a call free to a budget. */
export function billOf(tokens: Tokens | undefined, price: Price): Usage | null {
  return tokens ? { ...tokens, costUsd: costOf(tokens, price && completed(price)) } : null;
}
