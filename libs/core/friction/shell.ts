/** One program's run within a command line. */
export interface Invocation {
  /** Without quotes, and from the program's own name on. */
  words: string[];
  /** The files that its output is sent to. */
  writes: string[];
}

// No alternative can match in two ways, and an unclosed quote runs to the end, so a scan is linear.
const TOKEN = /(?:[^\s;&|()<>'"\\]+|\\[^\n]|'[^']*'?|"[^"]*"?)+|>&\d|>>?|[;&|()\n]/g;
const HERE_DOCUMENT = /<<-?[ \t]*['"]?([A-Za-z_]\w{0,40})/;
const PRELUDE = /^(\w+=.*|sudo|env|time|exec|command|nohup|if|then|else|do|!|\{)$/;
/** A longer command is a file being written, and its start says what it does. */
const MAX_COMMAND = 20_000;

const VIEWERS = new Set(['cat', 'head', 'tail', 'less', 'more', 'nl', 'bat', 'sed', 'grep', 'rg']);
const OBSERVERS = new Set(
  'ls pwd cd find fd tree wc stat file which echo printf sort uniq cut tr diff jq du true test ['.split(' '),
);
const GIT_OBSERVERS = new Set(['status', 'diff', 'log', 'show', 'blame', 'grep', 'ls-files', 'rev-parse']);

function withoutHereDocuments(command: string): string {
  let closing: string | undefined;
  const lines = command.split('\n').filter((line) => {
    const isCode = closing === undefined;
    if (isCode) closing = HERE_DOCUMENT.exec(line)?.[1];
    else if (line.trim() === closing) closing = undefined;
    return isCode;
  });
  return lines.join('\n');
}

/** A reading good enough to count by. It expands nothing, and no guard relies on it. */
export function invocationsOf(command: string): Invocation[] {
  let current: Invocation = { words: [], writes: [] };
  const all = [current];
  let isTarget = false;
  const code = withoutHereDocuments(command.slice(0, MAX_COMMAND)).replaceAll('\\\n', ' ');
  for (const token of code.match(TOKEN) ?? []) {
    const word = token.replace(/['"\\]/g, '');
    if (/^[;&|()\n]$/.test(token)) all.push((current = { words: [], writes: [] }));
    else if (isTarget) current.writes.push(...(word.startsWith('/dev/') ? [] : [word]));
    else if (token.startsWith('>')) current.words.length -= Number(current.words.at(-1) === '2');
    else if (current.words.length > 0) current.words.push(word);
    else if (!PRELUDE.test(word)) current.words.push(word.slice(word.lastIndexOf('/') + 1));
    isTarget = token === '>' || token === '>>';
  }
  return all.filter(({ words, writes }) => words.length + writes.length > 0);
}

function operandsOf({ words }: Invocation): string[] {
  return words.slice(1).filter((word) => !word.startsWith('-'));
}

function editsInPlace({ words }: Invocation): boolean {
  return words[0] === 'sed' && words.some((word) => /^(-[a-zE]?i|--in-place)/.test(word));
}

export function filesRead(invocation: Invocation): string[] {
  const [program = ''] = invocation.words;
  if (!VIEWERS.has(program) || editsInPlace(invocation)) return [];
  return operandsOf(invocation).slice(['sed', 'grep', 'rg'].includes(program) ? 1 : 0);
}

export function filesWritten(invocation: Invocation): string[] {
  const operands = operandsOf(invocation);
  if (editsInPlace(invocation)) return operands.slice(1);
  return [...invocation.writes, ...(invocation.words[0] === 'tee' ? operands : [])];
}

/** The paths whose edits git is told to throw away. `.` is all of them. */
export function filesReverted(invocation: Invocation): string[] {
  const { words } = invocation;
  if (words[0] !== 'git') return [];
  if (words[1] === 'reset') return words.includes('--hard') ? ['.'] : [];
  const reverts = words[1] === 'checkout' || (words[1] === 'restore' && !words.includes('--staged'));
  return reverts ? operandsOf(invocation).slice(1) : [];
}

/** Whether it is known to change nothing. */
export function onlyLooks(invocation: Invocation): boolean {
  const { words } = invocation;
  const [program = '', verb = ''] = words;
  if (filesWritten(invocation).length > 0 || words.includes('-delete') || words.includes('-exec'))
    return false;
  return program === 'git' ? GIT_OBSERVERS.has(verb) : VIEWERS.has(program) || OBSERVERS.has(program);
}
