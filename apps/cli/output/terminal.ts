import { styleText } from 'node:util';

/** Controls and the marks that reorder text: with them, an agent's output could redraw or disguise the screen. */
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;

type Style = 'bold' | 'dim' | 'green' | 'red' | 'yellow' | 'cyan';

/** Plain text is made safe where it is printed. Only this class can carry a colour past that. */
export class Styled {
  constructor(
    readonly style: Style,
    readonly text: string,
  ) {}
}

export type Span = string | Styled;
export type Line = Span | readonly Span[];

export const bold = (text: string): Styled => new Styled('bold', text);
export const dim = (text: string): Styled => new Styled('dim', text);

export function safe(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function oneLine(text: string, width = 80): string {
  const flat = safe(text).replace(/\s+/g, ' ').trim();
  return flat.length > width ? `${flat.slice(0, width - 1)}…` : flat;
}

function render(line: Line, stream: NodeJS.WriteStream): string {
  const colours = stream.isTTY && stream.hasColors();
  return [line]
    .flat()
    .map((span) => {
      if (typeof span === 'string') return safe(span);
      return colours ? styleText(span.style, safe(span.text), { stream }) : safe(span.text);
    })
    .join('');
}

/** The result, on standard output. */
export function print(...lines: Line[]): void {
  process.stdout.write(lines.map((line) => `${render(line, process.stdout)}\n`).join(''));
}

/** Everything else, on standard error, so that a pipe gets the result alone. */
export function note(...lines: Line[]): void {
  process.stderr.write(lines.map((line) => `${render(line, process.stderr)}\n`).join(''));
}

export function printJson(value: unknown): void {
  // Within a JSON string, the escapes that `safe` writes mean the same characters.
  print(JSON.stringify(value, null, 2));
}

/** Columns padded to line up, under a dim header. */
export function table(header: readonly string[], rows: readonly (readonly Span[])[]): Line[] {
  const textOf = (span: Span): string => oneLine(typeof span === 'string' ? span : span.text, 100);
  const all = header.length > 0 ? [header.map(dim), ...rows] : rows;
  const widths = (all[0] ?? []).map((_cell, column) =>
    all.reduce((width, row) => Math.max(width, textOf(row[column] ?? '').length), 0),
  );
  return all.map((row) =>
    row.map((span, column) => {
      const text = column === row.length - 1 ? textOf(span) : textOf(span).padEnd((widths[column] ?? 0) + 2);
      return typeof span === 'string' ? text : new Styled(span.style, text);
    }),
  );
}

export function diffLines(diff: string): Line[] {
  const styles: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };
  return diff
    .trimEnd()
    .split('\n')
    .map((line) => {
      const style = styles[line.charAt(0)];
      return style ? new Styled(style, line) : line;
    });
}
