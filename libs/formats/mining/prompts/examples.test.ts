import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedTitles } from './cases.js';
import { examplesOf, stepsOf } from './examples.js';
import { changedLines } from './message.js';

const examplesIn = (diff: string) => examplesOf(changedLines(diff));

test('examples are whole assertions that need no variable of the test, and no fixture', () => {
  const { shown } = examplesIn(`
+const names = {
+  'a': 'b',
+};
+assert.equal(slug(names.a, 1), 'b');
+assert.equal(
+  slug('a (1'),
+  'a-1',
+);`);
  expect(shown).toEqual(["assert.equal( slug('a (1'), 'a-1', )"]);
});

test('at least half of the new cases stay hidden', () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(), { maxLength: 30 }), (numbers) => {
      const { shown } = examplesIn(numbers.map((n) => `+  {"a${n}", ${n}},`).join('\n'));
      expect(new Set(shown).size).toBe(Math.min(6, Math.floor(numbers.length / 2)));
    }),
    { seed: 3, numRuns: 30 },
  );
});

test("an old test's new answer is given, but no new layout, title or message", () => {
  const { changed } = examplesIn(`
-  {"a1", "a"},
-  {'b', 'b'},
-  t.Run("old", check)
-  t.Errorf("got %q", got)
+  {"x", "y"},
+  {"a1", "a1"},
+  {"b", "b"},
+  t.Run("new", check)
+  t.Errorf("got %s", got)`);
  expect(changed).toEqual([{ old: '{"a1", "a"}', now: '{"a1", "a1"}' }]);
});

test('the changed tests of a file are known by their titles, and a case file by its name', () => {
  const old = 'def test_kept():\n  a()\n\ndef test_edited():\n  b()\n';
  const now = `${old.replace('b()', 'c()')}\ndef test_brand_new():\n  d()\n`;
  expect(changedTitles('test_a.py', old, now)).toEqual(['edited', 'brand new']);
  expect(changedTitles('cases/empty-list.ts', '', 'export const data = []')).toEqual(['empty-list']);
});

test('a test is shown whole only if another stays hidden', () => {
  const one = ['def test_one():', '  made = slug("a1")', '  assert made == "a1"'];
  const two = ['def test_two():', '  assert slug("2")'];
  expect(stepsOf({ added: one, removed: [] })).toBe(one.slice(0, 2).join('\n'));
  expect(stepsOf({ added: [...one, ...two], removed: [] })).toBe(one.join('\n'));
});
