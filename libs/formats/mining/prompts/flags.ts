import { formatCount } from '#core/format';
import type { Material } from './material.js';
import { statedFix } from './stated-fix.js';

export interface Flag {
  kind: 'states_fix' | 'says_too_little';
  /** A sentence for whoever reviews the prompt. */
  detail: string;
}

/** The parts of a prompt that tell what is wanted. */
export interface Account {
  work: string;
  documented: string[];
  cases: string[];
}

const RECORDED_OUTPUT = /\.(snap|golden|ambr)$|(^|\/)(__)?snapshots?(__)?\//;
const FILLER = new Set(
  `a an the and or of to in on at by for from with as is are be was it its this that then when if should not no do does
  fix fixe fixed feat add added support supported handle handling issue bug test case work correctly properly correct
  improve update new now also some more make allow use code method function util utility better harden provide`.split(
    /\s+/,
  ),
);
const BEHAVIOUR =
  /\b(fail|error|crash|panic|raise|throw|return|wrong|incorrect|instead|no longer|should|ended up|cause|result)/i;
/** Such words stand in for the cases that the tests then demand. */
const VAGUE =
  /\b((edge|corner|some|more|other) cases?|bugs|issues|various|several|improve\w*|better|tweak|consistent|compatibility|regression)\b/i;
/** An assertion, or a row in a table of cases. */
const CLAIM =
  /\b(assert|expect\b|t\.(Error|Fatal|is\b)|\w*[eE]qual\(|throws\(|require\.|raises)|^\s*([{[(].*["'`]|["'].*["']: |(\w+ )*(out|output|expected\w*|want)\b ?[:=]|export const (output|error|failures))/;
/** A field of an expected object. One assertion may have many, so they are not counted. */
const FIELD = /^\s*\w+: ["'\d]/;
/** Set by reading mined prompts beside their tests. */
const LIMITS = {
  leastTerms: 4,
  linesPerTerm: 2,
  largeChange: 40,
  mostLines: 70,
  claimsPerTerm: 1.25,
  termsForNewAnswers: 20,
  termsWithoutSubject: 12,
  termsIfVague: 15,
};

/** The distinct words that carry a meaning. */
function termsIn(text: string): Set<string> {
  const words =
    text
      .replace(/```[^]*?```/g, '')
      .replace(/(?<=\w)(::|\.)(?=\w)/g, '_')
      .toLowerCase()
      .match(/\p{L}[\p{L}\d_]*/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=\w{3})s$/, '')).filter((word) => !FILLER.has(word)));
}

/** What is wrong whatever the prompt says. */
export function flagsOfTests({ needs, tests, testFiles }: Material): Flag[] {
  const hasSnapshot =
    testFiles.some((file) => RECORDED_OUTPUT.test(file)) ||
    tests.added.some((line) => /InlineSnapshot\(`?\s*$/.test(line));
  const details = [
    needs.privateNames.length > 0 &&
      `The tests use ${needs.privateNames.join(', ')}, which is new and not public.`,
    tests.added.length === 0 && tests.removed.length > 0 && 'The change only takes lines out of the tests.',
    needs.hasLongText && 'The tests look for a text that is too long to quote.',
    hasSnapshot && 'The tests compare with recorded output, which the prompt does not spell out.',
  ];
  return details.filter((detail) => detail !== false).map((detail) => ({ kind: 'says_too_little', detail }));
}

/** Whether a text tells what goes wrong or is wanted, and at enough length to stand without its subject. */
export function tellsProblem(text: string): boolean {
  return BEHAVIOUR.test(text) && termsIn(text).size >= LIMITS.termsWithoutSubject;
}

/** No rule can tell whether tests follow from a text. These compare how much is said with how much is demanded. */
function shortfall({ work, documented, cases }: Account, { source, tests }: Material): string | undefined {
  const prose = termsIn([work, ...documented].join('\n')).size;
  const terms = termsIn([work, ...documented, ...cases].join('\n')).size;
  const lines = source.added.filter((line) => /\w/.test(line)).length;
  const claims = tests.added.filter((line) => CLAIM.test(line)).length;
  const squeezed = (line: string): string => line.replace(/[\s,;]/g, '').replaceAll("'", '"');
  const kept = tests.added.map(squeezed).join('');
  const changesClaims = tests.removed.some(
    (line) => (CLAIM.test(line) || FIELD.test(line)) && !kept.includes(squeezed(line)),
  );
  const said = formatCount(terms, 'telling word');
  if (terms < LIMITS.leastTerms) return `It has only ${said}.`;
  if (VAGUE.test(work) && terms < LIMITS.termsIfVague) return `It is vague, and has only ${said}.`;
  if (lines > LIMITS.linesPerTerm * terms || (lines > LIMITS.largeChange && lines > prose))
    return `It has ${said} for ${formatCount(lines, 'new line')} of source.`;
  if (lines > LIMITS.mostLines) return `A change of ${lines} new lines seldom follows from its message.`;
  if (claims > LIMITS.claimsPerTerm * terms) return `It has ${said} for ${claims} new assertions.`;
  if (changesClaims && prose < LIMITS.termsForNewAnswers)
    return 'Old tests now expect other answers, and it is too short to give them.';
  return undefined;
}

export function flagsOf(account: Account, material: Material): Flag[] {
  const { work, documented, cases } = account;
  const fix = statedFix(work, [...documented, ...cases].join('\n'), material);
  const lack = shortfall(account, material);
  return [
    ...(fix ? [{ kind: 'states_fix' as const, detail: fix }] : []),
    ...flagsOfTests(material),
    ...(lack ? [{ kind: 'says_too_little' as const, detail: lack }] : []),
  ];
}
