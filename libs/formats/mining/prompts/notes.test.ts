import { expect, test } from 'vitest';
import { newPassages, notesIn } from './notes.js';

test('a changed line comes with its paragraph, and an item without the rest of its list', () => {
  const old = 'Slugs hold letters, and\nnothing else.\n\n:param text: A title.\n- Old.';
  const now =
    'Slugs hold letters, and\r\ndigits too.\r\n\r\n:param text: A title.\r\n:param most: A limit.\r\n- Old.';
  expect(newPassages(now, old)).toEqual(['Slugs hold letters, and\ndigits too.', ':param most: A limit.']);
});

test("a changelog's entry loses its headings, references and thanks", () => {
  const old = '1.0.0 (2020-01-01)\n******\n\n- First.\n';
  const entry = '- Keep digits in ``slug()`` (:issue:`12`).\n  Thanks :user:`someone` for the report.';
  expect(notesIn(`1.1.0 (unreleased)\n******\n\nBug fixes:\n\n${entry}\n\n${old}`, old)).toEqual([
    '- Keep digits in ``slug()``.',
  ]);
});
