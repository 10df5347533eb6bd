import { formatCount } from '#core/format';
import type { Material } from './material.js';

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

/** A subject that names a means, and no behaviour. */
const MEANS =
  /^(use|using|switch|replace|call|cache|move|wrap|inline|extract|reuse|refactor|rewrite|simplify|optimi[sz]e|reimplement|descend|recurse|iterate|loop|convert \S+ to|change \S+ (to|from)|add (an? )?(\S+ )?(check|guard))\b(?!.*\b(when|if|so that)\b)|\b(by|via) (using|calling|adding|checking|moving|replacing)\b|\b(optional chaining|regexp?|variable|typo|missing (return|await|break|call|check|import))\b|\b(self|this)\.\w/i;
const KIND_OF_COMMIT = /^(\[[^\]]+\]|[a-z]+(\([^)]*\))?!?:)\s*/i;
const RECORDED_OUTPUT = /\.(snap|golden|ambr)$|(^|\/)(__)?snapshots?(__)?\//;
const FILLER = new Set(
  `a an the and or of to in on at by for from with as is are be was it its this that then when if should not no do does
  fix fixe fixed feat add added support supported handle handling issue bug test case work correctly properly correct
  improve update new now also some more make allow use code method function util utility better harden provide`.split(
    /\s+/,
  ),
);
/** An assertion, or a row in a table of cases. */
const CLAIM =
  /\b(assert|expect\b|t\.(Error|Fatal|is\b)|\w*[eE]qual\(|throws\(|require\.|raises)|^\s*([{[(].*["'`]|["'].*["']: |(out|output|expected|want)\b ?[:=]|export const (output|error|failures))/;
/** Set by reading mined prompts beside their tests. */
const LIMITS = {
  leastTerms: 4,
  linesPerTerm: 2,
  largeChange: 40,
  mostLines: 70,
  claimsPerTerm: 1.25,
  termsForNewAnswers: 20,
  termsWithoutSubject: 12,
};

/** The distinct words that carry a meaning. */
function termsIn(text: string): Set<string> {
  const words =
    text
      .replace(/```[^]*?```/g, '')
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
    needs.hasLongText && 'The tests look for a text that is too long to quote.',
    hasSnapshot && 'The tests compare with recorded output, which the prompt does not spell out.',
  ];
  return details.filter((detail) => detail !== false).map((detail) => ({ kind: 'says_too_little', detail }));
}

function statedFix(work: string, { source, testDiff }: Material): string | undefined {
  const subject = (work.split('\n', 1)[0] ?? '').replace(KIND_OF_COMMIT, '');
  if (MEANS.test(subject)) return 'Its first line names the means, and not the behaviour.';
  const [added, removed] = [source.added.join('\n'), source.removed.join('\n')];
  const inner = subject
    .match(/\b[a-z]+[A-Z]\w*|\b\w*_\w+/g)
    ?.find((name) => !testDiff.includes(name) && added.includes(name) && !removed.includes(name));
  return inner && `Its first line names ${inner}, which the change uses and no test does.`;
}

/** Less a subject that states the fix, if the rest tells the problem by itself. */
export function withoutStatedFix(work: string, material: Material): string {
  const rest = work.split('\n\n').slice(1).join('\n\n');
  return statedFix(work, material) && termsIn(rest).size >= LIMITS.termsWithoutSubject ? rest : work;
}

/** No rule can tell whether tests follow from a text. These compare how much is said with how much is demanded. */
function shortfall({ work, documented, cases }: Account, { source, tests }: Material): string | undefined {
  const prose = termsIn([work, ...documented].join('\n')).size;
  const terms = termsIn([work, ...documented, ...cases].join('\n')).size;
  const lines = source.added.filter((line) => /\w/.test(line)).length;
  const claims = tests.added.filter((line) => CLAIM.test(line)).length;
  const squeezed = (line: string): string => line.replace(/[\s,;]/g, '').replaceAll("'", '"');
  const kept = tests.added.map(squeezed).join('');
  const changesClaims = tests.removed.some((line) => CLAIM.test(line) && !kept.includes(squeezed(line)));
  const said = formatCount(terms, 'telling word');
  if (terms < LIMITS.leastTerms) return `It has only ${said}.`;
  if (lines > LIMITS.linesPerTerm * terms || (lines > LIMITS.largeChange && lines > prose))
    return `It has ${said} for ${formatCount(lines, 'new line')} of source.`;
  if (lines > LIMITS.mostLines) return `A change of ${lines} new lines seldom follows from its message.`;
  if (claims > LIMITS.claimsPerTerm * terms) return `It has ${said} for ${claims} new assertions.`;
  if (changesClaims && prose < LIMITS.termsForNewAnswers)
    return 'Old tests now expect other answers, and it is too short to give them.';
  return undefined;
}

export function flagsOf(account: Account, material: Material): Flag[] {
  const [fix, lack] = [statedFix(account.work, material), shortfall(account, material)];
  return [
    ...(fix ? [{ kind: 'states_fix' as const, detail: fix }] : []),
    ...flagsOfTests(material),
    ...(lack ? [{ kind: 'says_too_little' as const, detail: lack }] : []),
  ];
}
