/** A paragraph, an item of a list or one parameter's entry starts here. */
const PASSAGE_START = /\n\s*\n|\n(?=\s*(?:[-*+] |[:@]param\b|<action\b))/;
/** Headings, bare links, directives and the headings of a changelog. */
const FRAME =
  /^\s*(#+ |[-=~^*]{3,}|\| +\||\.\. (auto|currentmodule)|\S+: (patch|minor|major)$|\[[^\]]*\]: |\[!\[|(unreleased|(version |v)?\d+\.\d+\S*( \(.*\))?|[\w ]{3,20}:|bug fixes|enhancements)$)/i;
const REFERENCES =
  /<\/?action\b[^>]*>|\{(issue|pr)\}`\d+`|:(issue|pr|ghsa):`[\w-]+`|\(?\[#\d+\]\([^)]*\)\)?|\(thanks[^)]*\)|\bThanks\b[^]*/g;

/** The passages of a text that hold a new line. Each is whole, since a changed line alone may start in mid-sentence. */
export function newPassages(now: string, old: string): string[] {
  const known = new Set(old.split('\n').map((line) => line.trim()));
  return now
    .replace(/\r\n/g, '\n')
    .split(PASSAGE_START)
    .filter((passage) => passage.split('\n').some((line) => line.trim() && !known.has(line.trim())));
}

/** What a changelog or a manual now says, less its frame, its references and its thanks. */
export function notesIn(now: string, old: string): string[] {
  const withoutFrame = (text: string): string =>
    text
      .split(/\r?\n/)
      .map((line) => (FRAME.test(line) ? '' : line))
      .join('\n');
  return newPassages(withoutFrame(now), old).map((passage) =>
    passage
      .replace(REFERENCES, '')
      .replace(/\s\([\s,]*\)/g, '')
      .trimEnd(),
  );
}
