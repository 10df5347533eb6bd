import path from 'node:path';
import type { Lines } from './message.js';

const MIN_WORDS = 3;

const TITLE =
  /\b(?:it|test|describe|Run|DisplayName)(?:\.\w+)?\(\s*(["'`])((?:\\.|(?!\1)[^\\])+)\1|\b(?:name|desc|description|id) ?[:=] *(")([^"]+)"/;
const FUNCTION = /\b(?:def |func |void |fn )(?:[Tt]est_?)(\w+)\(|\b(?:fn|void) (\w+)\(\)/;

const hasTitle = (line: string): boolean => TITLE.test(line) || FUNCTION.test(line);

function titlesIn(lines: readonly string[]): string[] {
  return lines.flatMap((line) => {
    const [, , title = '', , field = ''] = TITLE.exec(line) ?? [];
    const [, prefixed, plain = ''] = FUNCTION.exec(line) ?? [];
    const words = (prefixed ?? plain)
      .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_+/g, ' ')
      .toLowerCase();
    return (title || field).replace(/\\(?=["'`])/g, '') || words.trim() || [];
  });
}

/** As "object invalid array", for `test/object/invalid-array.js`. */
function titleOfFile(file: string): string {
  const { dir, name } = path.parse(file);
  const words = `${path.basename(dir)} ${name}`.match(/[\p{L}\d]{2,}/gu) ?? [];
  return words.filter((word) => !/^(test|spec|fixture|file)s?$/.test(word)).join(' ');
}

/**
 * The titles of the new tests, where they say something: they name the behaviour, and show no input or answer.
 * Where no test has one, each new file is a case.
 */
export function casesOf({ added, removed }: Lines, newFiles: readonly string[]): string[] {
  const old = new Set(titlesIn(removed));
  const titles = added.some(hasTitle) ? titlesIn(added) : newFiles.map(titleOfFile);
  return [...new Set(titles)].filter(
    (title) => !old.has(title) && !title.includes('${') && title.split(' ').length >= MIN_WORDS,
  );
}

/** The titles of the tests in a file that are new or differ. A file with none is one case, which goes by its name. */
export function changedTitles(file: string, old: string, now: string): string[] {
  const lines = now.split('\n');
  const starts = lines.flatMap((line, at) => (hasTitle(line) ? at : []));
  if (starts.length === 0) return [path.parse(file).name];
  return starts
    .map((start, at) => lines.slice(start, starts[at + 1]))
    .filter((block) => !old.includes(block.join('\n').trim()))
    .flatMap(titlesIn);
}
