import { sha256 } from '../digest.js';

/** Numbers in (0, 1) that depend on the seed and their position alone, so they can be asked for in any order. */
export function randomSequence(seed: string): (position: number) => number {
  const digest = sha256(seed);
  const inner = Number.parseInt(digest.slice(0, 8), 16) | 0;
  const outer = Number.parseInt(digest.slice(8, 16), 16) | 0;
  return (position) => ((scramble(scramble(position ^ inner) ^ outer) >>> 0) + 0.5) / 2 ** 32;
}

export function randomStream(seed: string): () => number {
  const at = randomSequence(seed);
  let position = 0;
  return () => at(position++);
}

/** A lognormal factor whose mean is 1. */
export function randomFactor(random: () => number, sigma: number): number {
  const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  return Math.exp(sigma * normal - sigma ** 2 / 2);
}

/** MurmurHash3's finalizer: a bijection on 32 bits in which each input bit moves every output bit. */
function scramble(word: number): number {
  const first = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}
