// These patterns come from models, and are matched in the worker. As regular expressions, a few stars could stall it.

/** Goes back to the last star only, so it takes no more steps than the product of the two lengths. */
function matches(
  items: ArrayLike<string>,
  pattern: ArrayLike<string>,
  star: string,
  fits: (item: string, part: string) => boolean,
): boolean {
  let [at, next] = [0, 0];
  let retry: { at: number; next: number } | undefined;
  while (at < items.length) {
    const part = pattern[next];
    if (part === star) retry = { at, next: ++next };
    else if (part !== undefined && fits(items[at] ?? '', part)) [at, next] = [at + 1, next + 1];
    else if (retry) [at, next] = [++retry.at, retry.next];
    else return false;
  }
  while (pattern[next] === star) next++;
  return next === pattern.length;
}

export function matchesGlob(path: string, glob: string): boolean {
  return matches(path.split('/'), glob.split('/'), '**', (name, part) =>
    matches(Array.from(name), Array.from(part), '*', (char, wanted) => wanted === '?' || wanted === char),
  );
}

/** A glob that matches a folder covers all that is in it. */
export function coveredBy(globs: readonly string[], path: string): boolean {
  return globs.some((glob) => matchesGlob(path, `${glob}/**`));
}

/** Words, with all quoting dropped, and each operator standing apart. */
function wordsOf(command: string): string[] {
  return command.replace(/\\\n|["'\\]/g, '').match(/[;&|()<>`=,[\]]|[^\s;&|()<>`=,[\]]+/g) ?? [];
}

/** Whether the phrase's words occur in a row, in a program's own name or its path. A `*` word stands for any words. */
export function containsPhrase(command: string, phrase: string): boolean {
  return matches(
    wordsOf(command),
    ['*', ...wordsOf(phrase), '*'],
    '*',
    (word, part) => matches(word, part, '*', (char, wanted) => char === wanted) || word.endsWith(`/${part}`),
  );
}
