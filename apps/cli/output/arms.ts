import type { Schemas } from '#api/client/client';
import { ARM_FIGURES_NOTE, armRows } from '#core/sentences/outcome';
import { formatUsd } from '#core/format';
import { dim, type Line, oneLine, table } from './terminal.js';

type Arms = Schemas['Arms'];

const COLUMNS = 48;
/** A row is 10 points of success. */
const ROWS = 11;

/** Success against the cost of a trial, each arm a cross as wide and as high as its intervals. None if a cost is unknown. */
export function plotLines({ baseline, candidate }: Arms): string[] {
  const points = [baseline, candidate].flatMap(
    ({ costPerTrial: cost, scores: { objective_success: success } }, at) =>
      cost && success ? { cost, success, mark: 'BC'.charAt(at) } : [],
  );
  const most = Math.max(...points.map(({ cost }) => cost.high));
  if (points.length < 2 || most === 0) return [];
  const grid = Array.from({ length: ROWS }, () => Array.from({ length: COLUMNS }, () => ' '));
  const columnOf = (usd: number): number => Math.round((usd / most) * (COLUMNS - 1));
  const rowOf = (share: number): number => Math.round((1 - share) * (ROWS - 1));
  const draw = (row: number, column: number, mark: string): void => void grid[row]?.splice(column, 1, mark);
  for (const { cost, success } of points) {
    for (let row = rowOf(success.high); row <= rowOf(success.low); row++) draw(row, columnOf(cost.mean), '│');
    for (let at = columnOf(cost.low); at <= columnOf(cost.high); at++) draw(rowOf(success.mean), at, '─');
  }
  for (const { cost, success, mark } of points) {
    const [row, column] = [rowOf(success.mean), columnOf(cost.mean)];
    draw(row, column, grid[row]?.[column] === 'B' ? '*' : mark);
  }
  return [
    ...grid.map((cells, row) =>
      `${row % 5 === 0 ? `${100 - 10 * row}% ┤`.padStart(6) : '     │'}${cells.join('')}`.trimEnd(),
    ),
    `     └${'─'.repeat(COLUMNS)}`,
    `      $0${formatUsd(most).padStart(COLUMNS - 2)}`,
    'Success against the cost of a trial. B is the baseline, C the candidate, and * both.',
  ];
}

export function armLines({ armNames }: Schemas['Experiment'], arms: Arms): Line[] {
  if (arms.candidate.trials === 0) return [];
  const header = ['', oneLine(armNames.baseline, 50), oneLine(armNames.candidate, 50)];
  const plot = plotLines(arms);
  return [
    '',
    ...table(header, armRows(arms)),
    dim(ARM_FIGURES_NOTE),
    ...(plot.length > 0 ? ['', ...plot] : []),
  ];
}
