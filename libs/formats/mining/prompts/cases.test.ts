import { expect, test } from 'vitest';
import { changedTitles } from './cases.js';

test('the changed tests of a file are known by their titles, and a case file by its name', () => {
  const old = 'def test_kept():\n  a()\n\ndef test_edited():\n  b()\n';
  const now = `${old.replace('b()', 'c()')}\ndef test_brand_new():\n  d()\n`;
  expect(changedTitles('test_a.py', old, now)).toEqual(['edited', 'brand new']);
  expect(changedTitles('cases/empty-list.ts', '', 'export const data = []')).toEqual(['empty-list']);
});
