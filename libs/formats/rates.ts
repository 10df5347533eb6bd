import { CsvError, parse, type Info } from 'csv-parse/sync';
import { InvalidInputError, TooLargeError } from '#core/errors';
import { MAX_TASKS, type TaskRate } from '#core/gate/rates';

const HEADER = 'task,baseline,candidate';
const DELIMITERS = [',', ';', '\t', '|'];
/** How far down the header may stand, under a title or notes. */
const HEADER_LINES = 20;
const RATE = /^\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?\s*(%?)$/i;

interface Row {
  line: number;
  cells: string[];
}

/** Reads a table of pass rates with the columns `task`, `baseline` and, optionally, `candidate`. */
export function parseRates(text: string, fileName: string): TaskRate[] {
  const fail = (line: number, problem: string): never => {
    throw new InvalidInputError(`${fileName}, line ${line}: ${problem}`);
  };
  const { header, delimiter } = findHeader(text, fileName);
  const names = header.cells.map((cell) => cell.toLowerCase());
  for (const name of HEADER.split(',')) {
    if (names.indexOf(name) !== names.lastIndexOf(name))
      fail(header.line, `two columns are named ${name}; keep one.`);
  }
  const stranger = names.find((name) => name !== '' && name !== 'task' && name !== 'baseline');
  if (!names.includes('candidate') && stranger !== undefined) {
    fail(header.line, `the column ${quote(stranger)} is unknown; name it candidate, or remove it.`);
  }

  const rows = readRows(text, fileName, delimiter).filter(({ line }) => line > header.line);
  if (rows.length === 0)
    fail(header.line, 'no task follows the header; add a row such as fix-login,0.4,0.6.');
  if (rows.length > MAX_TASKS) {
    throw new TooLargeError(`${fileName} has more than ${MAX_TASKS} tasks; plan on a sample of them.`);
  }
  const cell = (row: Row, name: string): string => row.cells[names.indexOf(name)] ?? '';
  const rate = (row: Row, name: string): number =>
    readRate(cell(row, name)) ??
    fail(
      row.line,
      `${name} is ${cell(row, name) === '' ? 'empty' : quote(cell(row, name))}; write a pass rate from 0 to 1, such as 0.45 or 45%.`,
    );
  const hasCandidate = rows.some((row) => cell(row, 'candidate') !== '');

  const firstLines = new Map<string, number>();
  return rows.map((row) => {
    const extra = row.cells.slice(names.length).find((value) => value !== '');
    if (extra !== undefined) {
      fail(
        row.line,
        `${quote(extra)} stands in no column; write decimals with a point, and quote a name that holds ${quote(delimiter)}.`,
      );
    }
    const task = cell(row, 'task');
    if (task === '') fail(row.line, 'the task has no name; name it, or remove the row.');
    if (firstLines.has(task)) {
      fail(
        row.line,
        `the task ${quote(task)} is already on line ${firstLines.get(task)}; keep one row for each task.`,
      );
    }
    firstLines.set(task, row.line);
    return {
      task,
      baseline: rate(row, 'baseline'),
      ...(hasCandidate && { candidate: rate(row, 'candidate') }),
    };
  });
}

/** The header settles the delimiter: it is the one that splits some line into the known names. */
function findHeader(text: string, fileName: string): { header: Row; delimiter: string } {
  const lines = text.split(/\r\n|\r|\n/, HEADER_LINES);
  for (const [index, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      const [cells = []] = parse(line, {
        delimiter,
        bom: true,
        trim: true,
        relax_quotes: true,
        skip_records_with_error: true,
      });
      const names = cells.map((cell) => cell.trim().toLowerCase());
      if (names.includes('task') && names.includes('baseline'))
        return { header: { line: index + 1, cells: names }, delimiter };
    }
  }
  const problem = text.includes('\0')
    ? 'this is not UTF-8 text; save it as CSV UTF-8'
    : `found ${quote(lines[0] ?? '')} and no header; begin with the line ${HEADER}`;
  throw new InvalidInputError(`${fileName}, line 1: ${problem}.`);
}

function readRows(text: string, fileName: string, delimiter: string): Row[] {
  try {
    const records = parse(text, {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      bom: true,
      trim: true,
      info: true,
      comment: '# ',
      comment_no_infix: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      to: MAX_TASKS + HEADER_LINES + 1,
    }) as unknown as { record: string[]; info: Info }[];
    return records.map(({ record, info }) => ({
      line: info.lines,
      cells: record.map((cell) => cell.trim()),
    }));
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new InvalidInputError(
      `${fileName}, line ${String(error.lines)}: a quote is out of place or never closed; mend the quotes on this line or above it.`,
    );
  }
}

/** A rate is at most 1, so a comma in one can only be a decimal comma. */
function readRate(cell: string): number | null {
  const [, digits, exponent = '', percent] = RATE.exec(cell) ?? [];
  if (digits === undefined) return null;
  const value = Number(digits.replace(',', '.') + exponent);
  const rate = percent ? Number((value / 100).toPrecision(15)) : value;
  return rate <= 1 ? rate : null;
}

function quote(value: string): string {
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
