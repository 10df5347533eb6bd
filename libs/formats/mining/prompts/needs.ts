import type { CommitChange } from '../commit-change.js';
import type { Lines } from './message.js';
import { newPassages } from './notes.js';
import { type Declaration, type Surface, surfaceOf } from './surface.js';

const MIN_MESSAGE_CHARS = 6;
const MAX_MESSAGE_CHARS = 400;
const THROWN = /(?<=\b(raise|throw new) (\w+\.)?)[A-Z]\w+(Error|Exception)/g;
const EXPECTED_ERROR =
  /(?<=\b(raises|assertRaises\w*|assertThrows|toThrow\w*)\((\w+\.)?|\bexpected ?= ?)[A-Z]\w+(Error|Exception)/g;
/** A code or a piece of syntax, such as `app.unknownOption`. A path is more likely an import. */
const CODE_TEXT = /^(?=.*\w\w)(?=.*\W)[^\s/]+$/;
const PLACEHOLDER = /\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*[a-z]|\\[nt]/;

/** What the new tests use of the solution, and nobody could guess. */
export interface Needs {
  /** Public declarations that are new, or whose signature changed. */
  declarations: (Declaration & { file: string })[];
  /** What the change adds to the comments of the public declarations that the tests use. */
  docs: string[];
  /** New options, keys and properties that no declaration names. */
  options: string[];
  /** New texts of the source that the tests look for. */
  messages: string[];
  /** The types of error that the new tests expect. */
  errors: string[];
  /** One of the texts is a template or the like, which is too long to give. */
  hasLongText: boolean;
  /** New names that are not public. Tests that use one accept only the author's own design. */
  privateNames: string[];
}

const keyOf = ({ owner, signature }: Declaration): string => `${owner?.name} ${signature}`;
const wordsIn = (text: string): Set<string> => new Set(text.match(/[A-Za-z_$][\w$]*/g));

/** A constructor, an operator or a trait's method is called by other words than its name. */
function isUsed({ name, owner, signature }: Declaration, words: ReadonlySet<string>): boolean {
  if (/^(unsafe )?impl\b/.test(signature))
    return (
      / for /.test(signature) &&
      [...wordsIn(signature.split(' for ')[1] ?? '')].some((word) => word.length > 1 && words.has(word))
    );
  if (owner && / for /.test(owner.signature)) return false;
  return words.has(/^(constructor|__\w+__)$/.test(name) ? (owner?.name ?? name) : name);
}

/** The new sentences of the source of which the tests hold three words in a row, a quoted phrase or a whole part. */
function messagesOf({ old, now }: Surfaces, source: Lines, tests: string): string[] {
  const known = new Set(old.flatMap(({ strings }) => strings));
  const [written, erased] = [source.added.join('\n'), source.removed.join('\n')];
  const isNew = (text: string): boolean =>
    !known.has(text) || (written.includes(text) && !erased.includes(text));
  const plain = tests.replace(/\\(?=\W)/g, '');
  const phrases = plain.match(/(?<=["'`/])\w+ \w+(?=["'`/])/g) ?? [];
  const isLookedFor = (piece = ''): boolean => {
    const words = piece.trim().split(' ');
    const runs = words
      .slice(0, Math.max(1, words.length - 2))
      .map((_word, at) => words.slice(at, at + 3).join(' '));
    return (
      phrases.some((phrase) => piece.includes(phrase)) ||
      runs.some((run) => run.length >= MIN_MESSAGE_CHARS && plain.includes(run))
    );
  };
  return [...new Set(now.flatMap(({ strings }) => strings))]
    .filter((text) =>
      /\S \w/.test(text)
        ? isNew(text) && text.split(PLACEHOLDER).some(isLookedFor)
        : !known.has(text) && CODE_TEXT.test(text) && !text.startsWith('node:') && isLookedFor(text),
    )
    .map((text) =>
      text
        .replace(/\$\{(?:[^{}]|\{[^{}]*\})*\}/g, (code) => (/^\$\{[\w.]+\}$/.test(code) ? code : '${…}'))
        .replaceAll('\n', String.raw`\n`),
    );
}

/** Of the changed source files, before and after. */
interface Surfaces {
  sources: readonly string[];
  old: Surface[];
  now: Surface[];
}

export async function surfacesOf(
  { before, after, mixed }: CommitChange,
  sources: readonly string[],
): Promise<Surfaces> {
  const [old, now]: [Surface[], Surface[]] = [[], []];
  for (const file of sources) {
    old.push(surfaceOf(file, await before.text(file)));
    now.push(surfaceOf(file, mixed.find(({ path }) => path === file)?.code ?? (await after.text(file))));
  }
  return { sources, old, now };
}

export async function needsOf(
  { repository, before }: CommitChange,
  { sources, old, now }: Surfaces,
  source: Lines,
  tests: Lines,
): Promise<Needs> {
  const testCode = tests.added.join('\n');
  const words = wordsIn(testCode);
  const earlier = old.flatMap(({ declarations }) => declarations);
  const known = new Set(earlier.map(keyOf));
  const all = now.flatMap(({ declarations }, at) =>
    declarations.map((declaration) => ({
      ...declaration,
      file: sources[at] ?? '',
    })),
  );
  const used = all.filter((declaration) => isUsed(declaration, words));
  const declarations = used.filter((declaration) => declaration.isPublic && !known.has(keyOf(declaration)));

  // A method that the source only calls is some library's.
  const ownCode = source.added.join('\n').replace(/\.\w+\(/g, '(');
  const shared = [...wordsIn(ownCode)].filter((word) => word.length > 2 && words.has(word));
  const unknown = await repository.absentWords(before.revision, shared);
  const declared = wordsIn(declarations.map(({ signature }) => signature).join(' '));
  const undeclared = unknown.filter((word) => !declared.has(word));
  const privateNames = undeclared.filter(
    (word) =>
      used.some(({ name, isPublic }) => name === word && !isPublic) ||
      (/^_[a-z]/i.test(word) && testCode.includes(`.${word}`)),
  );
  // As `x.word`, `{ word: 1 }`, `f(word=1)` or `'word'`. A variable of the test's own is none of these.
  const isOption = (word: string): boolean =>
    new RegExp(
      String.raw`\.W\b|[{,(]\s*W\s*(:(?!=)|=(?!=))|["'\x60]-*W["'\x60]`.replaceAll('W', () =>
        word.replaceAll('$', '\\$'),
      ),
    ).test(testCode);

  const messages = messagesOf({ sources, old, now }, source, testCode);
  const thrown = (source.added.join('\n').match(THROWN) ?? []).filter((name) => words.has(name));
  const oldDocs = earlier.map(({ doc }) => doc).join('\n');
  return {
    declarations,
    docs: [
      ...new Set(
        used
          .filter(({ isPublic }) => isPublic)
          .flatMap(({ name, doc }) => {
            const text = newPassages(doc, oldDocs).join('\n\n');
            return text ? [`${name}: ${text}`] : [];
          }),
      ),
    ],
    options: undeclared.filter((word) => !privateNames.includes(word) && isOption(word)),
    messages: messages.filter((text) => text.length <= MAX_MESSAGE_CHARS),
    errors: [...new Set([...thrown, ...(testCode.match(EXPECTED_ERROR) ?? [])])],
    hasLongText: messages.some((text) => text.length > MAX_MESSAGE_CHARS),
    privateNames,
  };
}
