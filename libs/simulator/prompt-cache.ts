import { createHash } from 'node:crypto';
import { CHARACTERS_PER_TOKEN, countTokens } from './tokens.js';

export const MINUTE_MS = 60_000;
const MAX_ENTRIES = 50_000;
const MIN_CACHED_TOKENS = 1024;
const LOOKBACK_BLOCKS = 20;
const STEP_TOKENS = 128;

export interface PromptBlock {
  text: string;
  /** Set on a breakpoint. */
  lifetimeMs?: number;
}

/** Remembers digests of prompt prefixes, and forgets the least recently used. */
export class PromptCache {
  readonly #entries = new Map<string, { lifetimeMs: number; usedAt: number }>();

  constructor(private readonly capacity = MAX_ENTRIES) {}

  /** Anthropic's way: a prefix is written only at a breakpoint, and found at or shortly before one. */
  atBreakpoints(
    model: string,
    blocks: readonly PromptBlock[],
  ): { read: number; writes: Map<number, number> } {
    const hash = createHash('sha256').update(`breakpoints:${model}`);
    let tokens = 0;
    const prefixes = blocks.map(({ text, lifetimeMs }) => {
      tokens += countTokens(text);
      return { key: hash.update(text).copy().digest('base64'), tokens, lifetimeMs };
    });

    let read = 0;
    for (const [index, { lifetimeMs }] of prefixes.entries()) {
      if (lifetimeMs === undefined) continue;
      const reach = prefixes.slice(Math.max(0, index - LOOKBACK_BLOCKS), index + 1);
      read = Math.max(read, reach.findLast(({ key }) => this.#use(key))?.tokens ?? 0);
    }

    const writes = new Map<number, number>();
    let covered = read;
    for (const { key, tokens: end, lifetimeMs } of prefixes) {
      if (lifetimeMs === undefined || end < MIN_CACHED_TOKENS) continue;
      this.#store(key, lifetimeMs);
      writes.set(lifetimeMs, (writes.get(lifetimeMs) ?? 0) + Math.max(0, end - covered));
      covered = Math.max(covered, end);
    }
    return { read, writes };
  }

  /** OpenAI's way: every prompt is stored, and the longest known prefix is read, in steps. */
  automatically(model: string, prompt: string): number {
    const hash = createHash('sha256').update(`automatic:${model}`);
    const step = STEP_TOKENS * CHARACTERS_PER_TOKEN;
    let read = 0;
    for (let end = step; end <= prompt.length; end += step) {
      hash.update(prompt.slice(end - step, end));
      if (end < MIN_CACHED_TOKENS * CHARACTERS_PER_TOKEN) continue;
      const key = hash.copy().digest('base64');
      if (this.#use(key)) read = end / CHARACTERS_PER_TOKEN;
      else this.#store(key, 10 * MINUTE_MS);
    }
    return read;
  }

  #use(key: string): boolean {
    const entry = this.#entries.get(key);
    if (!entry || Date.now() - entry.usedAt > entry.lifetimeMs) return false;
    this.#store(key, entry.lifetimeMs);
    return true;
  }

  #store(key: string, lifetimeMs: number): void {
    this.#entries.delete(key);
    this.#entries.set(key, { lifetimeMs, usedAt: Date.now() });
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.capacity) break;
      this.#entries.delete(oldest);
    }
  }
}
