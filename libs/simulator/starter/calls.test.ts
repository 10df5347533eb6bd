import fc from 'fast-check';
import { expect, test } from 'vitest';
import { edit } from './calls.js';

const file = fc
  .array(fc.constantFrom('a\n', 'b\n', '\n', 'ab'), { minLength: 1 })
  .map((lines) => lines.join(''));

test('an edit names a passage that occurs once, and gives the file that was wanted', () => {
  const property = fc.property(file, file, (before, after) => {
    const { oldText, newText } = edit({ path: 'f', before, after }).input as any;
    expect(oldText).not.toBe('');
    expect(before.indexOf(oldText)).toBe(before.lastIndexOf(oldText));
    expect(before.replace(oldText, newText)).toBe(after);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
