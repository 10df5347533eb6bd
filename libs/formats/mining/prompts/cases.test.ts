import { expect, test } from 'vitest';
import { casesOf, changedTitles } from './cases.js';

test('the changed tests of a file are known by their titles, and a case file by its name', () => {
  const old = 'def test_kept():\n  a()\n\ndef test_edited():\n  b()\n';
  const now = `${old.replace('b()', 'c()')}\ndef test_brand_new():\n  d()\n`;
  expect(changedTitles('test_a.py', old, now)).toEqual(['edited', 'brand new']);
  expect(changedTitles('cases/empty-list.ts', '', 'export const data = []')).toEqual(['empty-list']);
});

test('new files name the cases only where no test has a title', () => {
  const files = ['test/slug/outer-spaces.js'];
  const linesOf = (line: string) => ({ added: [line], removed: [] });
  expect(casesOf(linesOf("export const data = ' a'"), files)).toEqual(['slug outer spaces']);
  expect(casesOf(linesOf("test('drops outer spaces', () => {"), files)).toEqual(['drops outer spaces']);
});

test('gets through a title of many escapes that goes on in the next line', () => {
  const added = [`it(\`reads ${'\\t'.repeat(200)}`, "it('keeps a \\' in a name', () => {"];
  expect(casesOf({ added, removed: [] }, [])).toEqual(["keeps a ' in a name"]);
});
