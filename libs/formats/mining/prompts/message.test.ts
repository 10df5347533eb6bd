import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedLines, describeWork, withoutMeans, withoutMethod } from './message.js';

const SOURCE = changedLines(
  '+++ b/a.js\n-  return text.replace(LETTERS, "");\n+  return keepOnly(text, /[a-z0-9]/g);',
);
const promptFor = (message: string) =>
  describeWork(withoutMethod(message, 'function keepOnly() {}', '+slugify("a1")'), SOURCE);

test('a prompt keeps the problem, and loses the method, the code and the references', () => {
  const message = [
    'Keep digits in slugs (#12)',
    'slugify("a1") gave "a". Fixes #11.',
    'keepOnly() was written for this.',
    '```js\nreturn keepOnly( text,/[a-z0-9]/g )\n```',
    'Use a wider class of characters.',
    'It then holds the ten digits.',
    'Signed-off-by: Test <test@example.com>',
  ];
  expect(promptFor(message.join('\r\n\r\n'))).toBe('Keep digits in slugs\n\nslugify("a1") gave "a".');
});

test.each([
  'Fix: in the loop, widen the class.',
  'The class was narrow; it now holds digits.',
  'Take digits too instead.',
  'Widen the class of characters.',
  'If a digit comes, widen the class.',
  'Add a range check for digits.',
  'Clone nested classes first.',
  'Follow-up to #11.',
  'This commit replaces the class.',
  'It was missing a return statement.',
])('a prompt ends before %j', (method) =>
  expect(promptFor(`Keep digits in slugs\n\n${method}`)).toBe('Keep digits in slugs'),
);

test('a prompt keeps the sentences before the method, and the first of squashed commits', () => {
  const subject = 'Keep digits in slugs\n\n';
  const problem = 'Slugs lost digits. Output was wrong. Reject an empty text.';
  expect(promptFor(`${subject}${problem} Widen the class. It is small.`)).toBe(subject + problem);
  expect(promptFor(`${subject}* slugs lose digits\n\n* a wider class`)).toBe(`${subject}* slugs lose digits`);
});

test.each([
  'fix #12',
  'Changes for version 1.2.0',
  'Rename slugify to slug',
  'Revert "Keep digits in slugs"',
  'Now return keepOnly(text, /[a-z0-9]/g)',
  '',
])('makes no prompt of %j', (message) => expect(promptFor(message)).toBeUndefined());

test('no prompt holds an added line, wherever the message puts it', () => {
  const name = fc.stringMatching(/^[g-z]{2,6}$/);
  const line = fc.tuple(name, name, name).map(([a, b, c]) => `${a} = ${b}(${c})`);
  const around = fc.constantFrom('\n', '\n\n', ' ', ' `', '\n```\n', '\n\n    ');
  fc.assert(
    fc.property(line, around, around, (code, before, after) => {
      const prompt = describeWork(
        `Make the sum right${before}${code}${after}so it adds`,
        changedLines(`+${code};`),
      );
      expect(prompt ?? '').not.toContain(code);
    }),
    { seed: 2 },
  );
});

test('a changelog loses the sentence that names a means', () =>
  expect(withoutMeans('Slugs keep digits. It now uses a library. So do ids.')).toBe(
    'Slugs keep digits. So do ids.',
  ));
