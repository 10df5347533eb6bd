import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InvalidInputError, TooLargeError } from '#core/errors';
import { parseRates } from './rates.js';

const HEADER = 'task,baseline,candidate\n';
const CLEAN = `${HEADER}login,0.25,0.5\nsearch,1,0.07\n`;
const RATES = [
  { task: 'login', baseline: 0.25, candidate: 0.5 },
  { task: 'search', baseline: 1, candidate: 0.07 },
];

describe('parseRates', () => {
  it.each([
    ['a clean file', CLEAN],
    ['a BOM and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    ['semicolons and decimal commas', `sep=;\n${CLEAN.replaceAll(',', ';').replaceAll('.', ',')}`],
    ['tabs', CLEAN.replaceAll(',', '\t')],
    ['percentages and exponents', `${HEADER}login,25%,.5\nsearch,1E+00,7 %`],
    [
      'a title, notes and empty rows',
      `Rates, March\n\n${HEADER}login,0.25,0.5\n,,\n# flaky\nsearch,1,0.07\n\n`,
    ],
    [
      'other columns in another order',
      'Candidate , notes,"Task",BASELINE\n0.5,ok,login,0.25\n0.07,,search,1',
    ],
    ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
    ['a row of totals', `${CLEAN}Total,1.25,0.57\n`],
    ['a row of means', `${CLEAN}Average,0.63,0.29\n`],
  ])('reads %s', (_name, text) => {
    expect(parseRates(text, 'rates.csv')).toEqual(RATES);
  });

  it('keeps a task that is only named like a summary', () => {
    expect(parseRates(`${CLEAN}sum,0.1,0.2\n`, 'rates.csv')).toHaveLength(3);
  });

  it.each(['task,baseline\nlogin,0.25', `${HEADER}login,0.25,`])(
    'reads %j as having no candidate',
    (text) => {
      expect(parseRates(text, 'rates.csv')).toEqual([{ task: 'login', baseline: 0.25 }]);
    },
  );

  it.each([
    ['', 'line 1: the file is empty'],
    [
      'login,0.2,0.3',
      'line 1: "login,0.2,0.3" is not the header; begin with the line task,baseline,candidate',
    ],
    [Buffer.from(CLEAN, 'utf16le').toString(), 'line 1: this is not UTF-8 text'],
    [HEADER, 'line 1: no task follows the header'],
    ['task,baseline,candiate\na,0,1', 'line 1: the column "candiate" is unknown'],
    ['task,baseline,baseline\na,0,1', 'line 1: two columns are named baseline'],
    [
      `${CLEAN}\nexport,45,50`,
      'line 5: baseline is "45"; write a pass rate from 0 to 1, such as 0.45 or 45%',
    ],
    [`${CLEAN}export,-0.1,0.5`, 'line 4: baseline is "-0.1"'],
    [`${CLEAN}export,0.5`, 'line 4: candidate is empty'],
    [`${CLEAN}export,0,1,0,5`, 'line 4: "0" stands in no column'],
    [`${CLEAN}login,0,1`, 'line 4: the task "login" is already on line 2'],
    [`${CLEAN},0,1`, 'line 4: the task has no name'],
    [`${CLEAN}"export,0,1`, 'line 4: a quote is out of place or never closed'],
  ])('refuses %j', (text, message) => {
    expect(() => parseRates(text, 'my rates.csv')).toThrow(`my rates.csv, ${message}`);
  });

  it('refuses more tasks than a plan takes', () => {
    const rows = Array.from({ length: 10_001 }, (_, task) => `${task},0,1\n`);
    expect(() => parseRates(HEADER + rows.join(''), 'rates.csv')).toThrow(TooLargeError);
  });

  it('reads back any names and rates', () => {
    const rate = fc.double({ min: 0, max: 1, noNaN: true });
    const task = fc.string({ unit: 'grapheme' }).map((name) => `<${name}>`);
    const table = fc.uniqueArray(fc.record({ task, baseline: rate, candidate: rate }), {
      minLength: 1,
      selector: (row) => row.task,
    });
    fc.assert(
      fc.property(table, (rates) => {
        const rows = rates.map(
          (row) => `"${row.task.replaceAll('"', '""')}",${row.baseline},${row.candidate}`,
        );
        expect(parseRates(HEADER + rows.join('\n'), 'rates.csv')).toEqual(rates);
      }),
      { seed: 1 },
    );
  });

  it('answers any damage with rates or a message', () => {
    const scrap = fc.string({ unit: fc.constantFrom(...'",;\t\n\r#%.e0 a'.split('')), maxLength: 6 });
    fc.assert(
      fc.property(fc.nat(CLEAN.length), scrap, (at, text) => {
        let rates;
        try {
          rates = parseRates(CLEAN.slice(0, at) + text + CLEAN.slice(at), 'rates.csv');
        } catch (error) {
          return error instanceof InvalidInputError && /^rates\.csv, line \d+: /.test(error.message);
        }
        return rates.every(({ baseline }) => baseline >= 0 && baseline <= 1);
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});
