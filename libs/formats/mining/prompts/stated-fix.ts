import type { Material } from './material.js';
import { MECHANICS } from './message.js';

/** In a change this small, to name a call is to give the answer. */
const SMALL_CHANGE_LINES = 3;

const KIND_OF_COMMIT = /^(\[[^\]]+\]|[a-z]+(\([^)]*\))?!?:)\s*/i;
/** What may stand before a subject's verb: the name of what is changed, and an adverb. */
const BEFORE_VERB = /^(`[^`]+`:? )?((only|always|also|explicitly|manually|properly|correctly) )?/i;
/** Each matches a subject that names a means, and no behaviour. */
const MEANS = [
  String.raw`^(${MECHANICS.join('|')})\s`,
  String.raw`^(use|using|replace|convert \S+ to|change \S+ (to|from))\b(?!.*\b(when|if|so that)\b)`,
  String.raw`^add (an? )?(\S+ ){0,2}(check|guard)\b|\b(self|this)\.\w`,
  String.raw`\b(by|via) (using|calling|adding|checking|moving|replacing)\b|\bbefore (\w+ )?\w+ing\b|\bdirectly\b`,
  String.raw`\b(optional chaining|regexp?|variable|typo|missing (return|await|break|call|check|import|field)s?)\b`,
].map((pattern) => new RegExp(pattern, 'i'));
const PURPOSE = /^.*?\bto (?=(avoid|prevent|fix|allow|support) )/;
const CALL = /(?<=\.)[a-z]{4,}(?=\()/g;

const subjectOf = (work: string): string => (work.split('\n', 1)[0] ?? '').replace(KIND_OF_COMMIT, '');

function isSmall({ source }: Material): boolean {
  return source.added.filter((line) => /\w/.test(line)).length <= SMALL_CHANGE_LINES;
}

function fixInSubject(work: string, { source, testDiff }: Material): string | undefined {
  const subject = subjectOf(work);
  if (MEANS.some((means) => means.test(subject.replace(BEFORE_VERB, ''))))
    return 'Its first line names the means, and not the behaviour.';
  const [added, removed] = [source.added.join('\n'), source.removed.join('\n')];
  const inner = subject
    .match(/\b[a-z]+[A-Z]\w*|\b\w*_\w+/g)
    ?.find((name) => !testDiff.includes(name) && added.includes(name) && !removed.includes(name));
  return inner && `Its first line names ${inner}, which the change uses and no test does.`;
}

/** As "flushes" names `flush()`. */
function namedCall(text: string, material: Material): string | undefined {
  const { added, removed } = material.source;
  const old = removed.join('\n');
  const call = (isSmall(material) ? added.join('\n').match(CALL) : null)?.find(
    (name) =>
      !old.includes(name) &&
      new RegExp(`\\b${name.replace(/e$/, '')}(e|e?s|\\w?ed|\\w?ing)?\\b`, 'i').test(text),
  );
  return call && `It names ${call}(), and the change is little more than that call.`;
}

/** Why a prompt gives the answer away. `work` is from the commit's message, and `rest` is all else that it tells. */
export function statedFix(work: string, rest: string, material: Material): string | undefined {
  return fixInSubject(work, material) ?? namedCall(`${work}\n${rest}`, material);
}

/**
 * Of a subject that states the fix, only its purpose is kept. One with none goes, if `tellsProblem` holds for what is left.
 * All that is written of a small change is about its means, so there nothing is saved.
 */
export function withoutStatedFix(
  work: string,
  material: Material,
  tellsProblem: (body: string) => boolean,
): string {
  if (!fixInSubject(work, material) || isSmall(material)) return work;
  if (PURPOSE.test(work)) return work.replace(PURPOSE, '');
  const body = work.split('\n\n').slice(1).join('\n\n');
  return tellsProblem(body) ? body : work;
}
