import { hasTitle } from './cases.js';
import type { Lines } from './message.js';

const MAX_EXAMPLES = 6;
const MAX_EXAMPLE_CHARS = 200;
const MAX_EXAMPLE_LINES = 15;

/** An assertion, or a row in a table of cases. */
export const CLAIM =
  /\b(assert|expect\b|t\.(Error|Fatal|is\b)|\w*[eE]qual\(|throws\(|require\.|raises)|^\s*([{[(].*["'`]|["'].*["']: |(out|output|expected|want)\b ?[:=]|export const (output|error|failures))/;
const ASSERTION = /^\s*([\w.]+\.)?(assert|expect\(|\w*[eE]qual\()/;
const ROW = /^\s*([{[]|["'].*["']: )/;
const TEXT = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g;
const VALUE = new RegExp(String.raw`${TEXT.source}|\b(\d[\d.]*|[Tt]rue|[Ff]alse)\b`, 'g');
const ASSIGNED = /\w+(?=(?:, \w+)*(?:: [^=(]+)? :?= )|(?<=\b(?:for|as|def|class|function) )\w+/g;
/** The values in these lines are paths, docstrings, or what a test prints when it fails. */
const NO_ANSWER = /\b(import|require\(|from\b|t\.(Error|Fatal|Log))|"""/;

/** What a bug report would show. */
export interface Examples {
  /** Some of the new assertions and rows. */
  shown: string[];
  /** Lines of old tests that now have other values. An agent sees only the old ones, which would mislead it. */
  changed: { old: string; now: string }[];
}

const codeOf = (text: string): string => text.replace(TEXT, '""');
const squeezed = (line: string): string => line.replace(/[\s,;]/g, '').replaceAll("'", '"');
const valuesIn = (text: string): string[] => text.match(VALUE) ?? [];
const tidy = (text: string): string => text.replace(/^\s+|[\s,;]+$/g, '');

/** The lines that are not among the others, however they are laid out there. */
export function absentFrom(others: readonly string[], lines: readonly string[]): string[] {
  const all = others.map(squeezed).join('');
  return lines.filter((line) => !all.includes(squeezed(line)));
}

function isClosed(text: string): boolean {
  const code = codeOf(text);
  return code.match(/[([{]/g)?.length === code.match(/[)\]}]/g)?.length;
}

/** Each on one line. */
function statementsIn(lines: readonly string[]): string[] {
  const statements = [];
  for (let at = 0; at < lines.length; at++) {
    if (![ASSERTION, ROW].some((start) => start.test(lines[at] ?? ''))) continue;
    const next = lines.slice(at, at + MAX_EXAMPLE_LINES).map((line) => line.trim());
    const end = next.findIndex((_line, last) => isClosed(next.slice(0, last + 1).join(' ')));
    if (end < 0) continue;
    statements.push(tidy(next.slice(0, end + 1).join(' ')));
    at += end;
  }
  return statements;
}

function changedValues({ added, removed }: Lines): Examples['changed'] {
  const shapeOf = (line: string): string => squeezed(line.replace(VALUE, '0'));
  const isAnswer = (line: string): boolean =>
    line.length <= MAX_EXAMPLE_CHARS && !hasTitle(line) && !NO_ANSWER.test(codeOf(line)) && isClosed(line);
  const fresh = absentFrom(removed, added)
    .filter(isAnswer)
    .map((line) => ({ line, shape: shapeOf(line) }));
  const changed = [];
  for (const old of absentFrom(added, removed).filter(isAnswer)) {
    const [oldShape, values] = [shapeOf(old), valuesIn(old)];
    // All rows of a table have one shape, so the two must also share a value.
    const at = fresh.findIndex(
      ({ line, shape }) =>
        shape === oldShape && (values.length === 1 || values.some((value) => line.includes(value))),
    );
    if (at >= 0) changed.push({ old: tidy(old), now: tidy(fresh.splice(at, 1)[0]?.line ?? '') });
  }
  return changed;
}

/** At most half of the new assertions are shown, so that the rest can tell a fix from a copy of the answers. */
export function examplesOf(tests: Lines): Examples {
  const changed = changedValues(tests);
  const locals = new Set(tests.added.flatMap((line) => codeOf(line).match(ASSIGNED) ?? []));
  const standsAlone = (statement: string): boolean =>
    statement.length <= MAX_EXAMPLE_CHARS &&
    !codeOf(statement)
      .match(/(?<![.\w])\w+\b(?![:=])/g)
      ?.some((name) => locals.has(name));
  const statements = [...new Set(absentFrom(tests.removed, statementsIn(tests.added)))].filter(
    (statement) => valuesIn(statement).length >= 2 && !changed.some(({ now }) => statement.includes(now)),
  );
  // Beside assertions that spell out their own values, rows are mostly fixtures.
  const assertions = statements.filter((statement) => ASSERTION.test(statement));
  const all = assertions.length > 0 ? assertions : statements;
  const usable = all.filter(standsAlone);
  const count = Math.min(MAX_EXAMPLES, usable.length, Math.floor(all.length / 2));
  return {
    shown: Array.from(
      { length: count },
      (_item, at) => usable[Math.floor((at * usable.length) / count)] ?? '',
    ),
    changed: changed.slice(0, MAX_EXAMPLES / 2),
  };
}

/** The first short new test, as the steps that show the problem. If no other test is new, it ends before its assertions. */
export function stepsOf({ added, removed }: Lines): string | undefined {
  const starts = added.flatMap((line, at) => (hasTitle(line) ? at : []));
  const tests = starts
    .map((start, at) => added.slice(start, starts[at + 1]).filter((line) => line.trim()))
    .filter((lines) => lines.some((line) => CLAIM.test(line)) && !removed.includes(lines[0] ?? ''));
  const untilClaim = (lines: string[]): string[] =>
    lines.slice(
      0,
      lines.findIndex((line) => CLAIM.test(line)),
    );
  const steps = (tests.length > 1 ? tests : tests.map(untilClaim)).find(
    (lines) => lines.length > 1 && lines.length <= MAX_EXAMPLE_LINES,
  );
  const indent = steps?.[0]?.match(/^\s*/)?.[0] ?? '';
  return steps?.map((line) => line.replace(indent, '')).join('\n');
}
