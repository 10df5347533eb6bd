import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE_MS, PromptCache } from './prompt-cache.js';

const breakpoint = (letter: string) => ({ text: letter.repeat(4096), lifetimeMs: 5 * MINUTE_MS });

test('a full cache forgets the least recently used prefix', () => {
  const cache = new PromptCache(2);
  const reads = ['a', 'b', 'a', 'c', 'a', 'b'].map(
    (letter) => cache.atBreakpoints('m', [breakpoint(letter)]).read,
  );
  expect(reads).toEqual([0, 0, 1024, 0, 1024, 0]);
});

test('a prefix expires unless it is used', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const cache = new PromptCache();
  const reads = [0, 4, 4, 6].map((minutes) => {
    vi.advanceTimersByTime(minutes * MINUTE_MS);
    return cache.atBreakpoints('m', [breakpoint('a')]).read;
  });
  expect(reads).toEqual([0, 1024, 1024, 0]);
});

test.each([
  [20, 1024],
  [21, 0],
])('a prefix %i blocks before a breakpoint gives %i tokens', (distance, read) => {
  const cache = new PromptCache();
  cache.atBreakpoints('m', [breakpoint('a')]);
  const between = Array.from({ length: distance - 1 }, () => ({ text: 'turn' }));
  expect(cache.atBreakpoints('m', [{ text: breakpoint('a').text }, ...between, breakpoint('b')]).read).toBe(
    read,
  );
});
