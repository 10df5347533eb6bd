const MIN_WORDS = 3;
/** This many tokens in a row from an added line are a quotation of it. */
const QUOTE_TOKENS = 6;
const MIN_LINE_TOKENS = 3;

const TRAILER =
  /^\s*([\w-]+-(by|id)|cc):|^(fixes|closes|refs): [A-Z]+-\d+$|^\(cherry picked from|^\W*Generated with /i;
const REFERENCE =
  /(\b(close[sd]?|fix(e[sd])?|resolve[sd]?|refs?|see):? )?(https?:\/\/\S*\/(issues|pull|commits?|compare|merge_requests)\/[^\s)]*|(\b(issue|pr|bug) ?#?|#|\bgh-)\d+|\b(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,40}\b)/gi;
/** Verbs for what a programmer does to code, or code to its data. A user would not see it done. */
export const MECHANICS =
  `apply assign await bind cache call cast catch check clear clone close coerce compare copy declare decrement descend
  extract flush guard import increment initiali[sz]e inline iterate key lock loop move open optimi[sz]e pass recurse refactor
  reimplement reorder reset reuse rewrite simplify store swap switch track trim wrap`.split(/\s+/);
/** A subject may ask for a behaviour with one of the further verbs. Below it, they tell what was done. */
const EDITS = [
  ...MECHANICS,
  ...`accept avoid change collect compute convert delegate drop ensure forward implement improve introduce keep make merge
  migrate mirror remove rename replace restore set skip update use verified tested`.split(/\s+/),
];
/** Each matches a sentence that says how the change was made, and not what was wrong or is wanted. */
const METHODS = [
  String.raw`(^|[.:;] |, so |\bshould (?=use\b))([*-] )?((Also|So|Now|Simply|Just|We|I|This( \w+)?),? )*(${EDITS.join('|')})(e?[sd])?\b`,
  String.raw`\b(fix|solve|resolve|address|avoid)\w* (\w+ )?by \w+ing\b|\bthe (fix|solution)\b|\bInstead,|\binstead\.`,
  String.raw`^(fix|solution|changes|root cause|cause)\b[^.]{0,20}:|(^|\. )Add (\S+ to\b|\w+\()`,
  String.raw`\b(it|that \w+|this \w+|the code) now\b|\bnow it\b|\badd(s|ed)? (\S+ ){0,2}(check|guard)`,
  String.raw`(^|\. )(when|if)\b[^,.]*, (?!(return|raise|throw|reject|treat|then|and|or|but|for|in|on|with|\w+(s|ed|ing))\b)\w+ (the|an?|it)\b`,
  String.raw`\bregression tests?\b|\b(add|include)(e?[sd])?\b[^.]*\b(tests?|coverage)\b`,
].map((pattern) => new RegExp(pattern, 'i'));
const OPENERS =
  `The This That These Those There It Its A An Any All Some No Not Both Each Every One Two If When Whenever Where While
  Once Since Because Before After Until With Without In On At For From To By As But And Or So However Now Then Also Otherwise
  Although Even Under Given Like Unlike Such We I You They My Our Here See Note Today
  Add Allow Support Fix Return Raise Throw Reject Treat Prevent Handle`.split(/\s+/);
/** A sentence that opens with a bare verb gives an order. The verbs among the openers ask for a behaviour. */
const ORDER = new RegExp(
  String.raw`(^|\. )(?!(${OPENERS.join('|')}|\w+([^s]s|ing|ly|ed))\b)[A-Z][a-z]+ (?!(is|was|are|were|has|had|does|did|can|could|will|would|should|must|may|\w+ed)(n't|not)?\b)[a-z\x60]`,
);
/** Words for the parts of a program, which an account of its behaviour does without. */
const CONSTRUCT =
  /\b((return|if|else|break) (statement|branch|clause)|early return|(a|local|the) variable|helper|typo)\b/i;
const MEANS_CLAUSE = /(?<=\S+ \S+ \S+),? (?:by|via) (?:\w+ly |not )?\w+ing\b.*/;
/** In a squashed or merged pull request, the subject of a commit that tidied up. */
const PROGRESS_NOTE =
  /^\* .*\b(tests?|testing|lint\w*|format\w*|indent|typo|review|feedback|docs?|comments?|changelog|revert|clean ?(ed )?up|chore|refactor|automated|update|wip|fix(es)?$)\b.*$|^-{3,}$/i;
const CODE_NAME =
  /\b[A-Za-z_]\w*(?=\()|\b[a-z]+[A-Z]\w*|\b\w*_\w+|\b[A-Z]{5,}\b|(?<=[A-Za-z]{2}\.)[a-z]\w{2,}/g;
/** What is left of a paragraph that was only a reference. */
const STUMP = /^\W*(and|this( reverts commit)?|(follow.?up|related) to)\W*$/i;
const COMMENT = /^\s*([#*](\s|$)|\/[/*]|\*\/)/;
const CHORE =
  /^\W*(revert|wip|fixup!|squash!|merge|bump|release|chore|clean ?up|refactor|rename|style|tests?|ci|build|(java)?docs?|perf|meta|dev deps|address(ed)? (review|feedback|comments))(\W|$)|^.*\b(sonar\w*|clippy|lint(ing|er)?|flaky|simplification|next release|pre-release)\b|^(\S+ ){0,3}v?\d+\.\d+\.\d+\S*(\n|$)/i;

export interface Lines {
  added: string[];
  removed: string[];
}

/** The changed lines of a unified diff, without comments. */
export function changedLines(diff: string): Lines {
  const lines = diff.split('\n').filter((line) => !/^(\+\+\+|---) ("?[ab]\/|\/dev\/null)/.test(line));
  const marked = (mark: string): string[] =>
    lines
      .filter((line) => line.startsWith(mark))
      .map((line) => line.slice(1))
      .filter((line) => !COMMENT.test(line));
  return { added: marked('+'), removed: marked('-') };
}

const tokensOf = (text: string): string[] => text.match(/\w+|[^\s\w`;]/g) ?? [];

function runsOf(tokens: readonly string[], length: number): string[] {
  return tokens.slice(length - 1).map((_token, at) => tokens.slice(at, at + length).join(' '));
}

/** Tells whether a text quotes code that the change adds, however it is spaced. Words alone are no code. */
function quotationTest({ added, removed }: Lines): (text: string) => boolean {
  const old = ` ${removed.map((line) => tokensOf(line).join(' ')).join(' \n ')} `;
  const runs = added
    .map(tokensOf)
    .filter((tokens) => tokens.length >= MIN_LINE_TOKENS)
    .flatMap((tokens) => runsOf(tokens, Math.min(QUOTE_TOKENS, tokens.length)))
    .filter((run) => /[=(<>[{+*/|&%-]/.test(run) && /\w/.test(run));
  return (text) => {
    const flat = ` ${tokensOf(text).join(' ')} `;
    return runs.some((run) => flat.includes(` ${run} `) && !old.includes(` ${run} `));
  };
}

/**
 * A commit's author explains the change to a reviewer. This keeps the subject and the account of the problem:
 * what comes before the method, less the paragraphs about code that no test names.
 * `code` is the text of the changed source files.
 */
export function withoutMethod(message: string, code: string, testCode: string): string {
  const [first = '', ...rest] = paragraphsOf(message);
  const subject = first.replace(/^(:\w+: *)+/, '').replace(MEANS_CLAUSE, '');
  // Of squashed commits, those after the first mostly answer the review.
  const [, second] = rest.flatMap((block, at) => (block.startsWith('* ') ? at : []));
  const body = rest
    .slice(0, second)
    .filter((block) => !PROGRESS_NOTE.test(block) && !first.startsWith(block.replace(/^\* /, '')));
  const [changed, tested] = [new Set(tokensOf(code)), new Set(tokensOf(testCode))];
  const isInternal = (name: string): boolean =>
    changed.has(name) && !tested.has(name) && !subject.includes(name);
  const kept = beforeMethod(body).filter(
    (block) => !CONSTRUCT.test(block) && !block.match(CODE_NAME)?.some(isInternal),
  );
  return [subject, ...kept].join('\n\n');
}

/** A changelog is about behaviour, but for a sentence that names what the code now uses. */
export function withoutMeans(notes: string): string {
  return notes
    .split(/(?<=\.)(?=\s)|(?=\n\s*[\n*-])/)
    .filter((sentence) => !/\bnow (uses|calls)\b/.test(sentence))
    .join('');
}

/** Up to the first sentence that tells the method. */
function beforeMethod(blocks: readonly string[]): string[] {
  const tellsMethod = (text: string): boolean =>
    [...METHODS, ORDER].some((method) => method.test(text.replace(/\s+/g, ' ')));
  const end = blocks.findIndex((block) => !/^(```|\s)/.test(block) && tellsMethod(block));
  if (end < 0) return [...blocks];
  const sentences = blocks[end]?.split(/(?<=\.)(?=\s+[A-Z])/) ?? [];
  const sound = Math.max(
    0,
    sentences.findIndex((sentence) => tellsMethod(sentence.trim())),
  );
  return [...blocks.slice(0, end), sentences.slice(0, sound).join('')].filter(Boolean);
}

function paragraphsOf(message: string): string[] {
  return message
    .replace(/\r\n?/g, '\n')
    .trim()
    .split(/(```[^]*?```)/)
    .flatMap((part) => (part.startsWith('```') ? [part] : part.split(/\n\s*\n/)));
}

/**
 * What is left of a message as a request for work: no trailer, no reference that an agent could look up,
 * no diff, and no paragraph that quotes the change. Undefined if that says too little.
 */
export function describeWork(message: string, source: Lines): string | undefined {
  const quotes = quotationTest(source);
  const text = paragraphsOf(message)
    .filter((block) => !quotes(block) && !/^(```diff|diff --git|@@ )/m.test(block))
    .map((block) =>
      block
        .split('\n')
        .filter((line) => !TRAILER.test(line))
        .map((line) => (block.startsWith('```') ? line : withoutReferences(line)))
        .join('\n')
        .replace(/^\n+/, '')
        .trimEnd(),
    )
    .filter((block) => /\p{L}/u.test(block) && !STUMP.test(block))
    .join('\n\n');
  const words = [...new Intl.Segmenter('en', { granularity: 'word' }).segment(text.slice(0, 200))];
  return words.filter(({ isWordLike }) => isWordLike).length < MIN_WORDS || CHORE.test(text)
    ? undefined
    : text;
}

function withoutReferences(line: string): string {
  const rest = line.replace(REFERENCE, '');
  return rest === line
    ? line
    : rest
        .replace(/ ?\([ ,]*\)/g, '')
        .replace(/\.?[ ,]+\.$/, '.')
        .replace(/^[:,]? +(?=\p{L})|[ ,]+$/gu, '');
}
