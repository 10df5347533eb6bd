import path from 'node:path';
import { ASIDE, isTest, TEST_FOLDER } from '#core/test-paths';

const PROSE =
  /\.(mdx?|rst|adoc)$|(^|\/)changes\.xml$|(^|\/)(CHANGE|HISTORY|NEWS|AUTHORS|CONTRIBUTORS|LICENSE|README)[A-Z]*(\.txt)?$/;
const MANIFEST =
  /(^|\/)(package(-lock)?\.json|pnpm-(lock|workspace)\.yaml|[^/]+\.lock|pyproject\.toml|setup\.(py|cfg)|(tox|pytest)\.ini|requirements[^/]*\.txt|bun\.lockb|go\.(mod|sum)|Cargo\.toml|pom\.xml)$/;

export function isSource(file: string): boolean {
  return !isTest(file) && ![ASIDE, PROSE, MANIFEST].some((kind) => kind.test(file));
}

/** The changelog and the manual, which say what a change does for its users. */
export function isNotes(file: string): boolean {
  return PROSE.test(file) && !/(^|\/)(AUTHORS|CONTRIBUT|LICENSE|AGENTS|CLAUDE|\.github)/.test(file);
}

/** The folders that hold tests and their helpers, and the tests that stand among the source. */
export function testPlaces(files: readonly string[]): string[] {
  const places = files.filter(isTest).map((file) => {
    const folder = TEST_FOLDER.exec(file);
    return folder ? file.slice(0, folder.index + folder[0].length - 1) : file;
  });
  return [...new Set(places)];
}

/** Those of the files that are in the folder, as seen from it. */
export function filesIn(folder: string, files: readonly string[]): string[] {
  return files.map((file) => path.relative(folder, file)).filter((file) => !file.startsWith('../'));
}

/** As words of a shell command. */
export function quoted(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`))
    .join(' ');
}

/** A file whose name starts with a hyphen would be taken for an option. */
export function fileArguments(files: readonly string[]): string {
  return quoted(files.map((file) => (file.startsWith('-') ? `./${file}` : file)));
}
