import type { Schemas } from '#api/client/client';
import { formatCount, formatShare, shortId } from '#core/format';
import { bold, dim, type Line, oneLine, Styled, table } from './terminal.js';

type CheckResult = Schemas['CheckResult'];

const MARKS: Record<CheckResult['result'], Styled> = {
  kept: new Styled('green', 'kept'),
  broken: new Styled('red', 'broken'),
  not_applicable: dim('does not apply'),
  unknown: new Styled('yellow', 'unknown'),
};
const SHOWN_PLACES = 3;

/** Such as ` (event 12, src/a.ts:3)`. */
function placesOf({ events, lines }: Pick<CheckResult, 'events' | 'lines'>): Styled {
  const places = [
    ...events.slice(0, SHOWN_PLACES).map((at) => `event ${at}`),
    ...lines
      .filter(({ line }) => line ?? events.length === 0)
      .slice(0, SHOWN_PLACES)
      .map(({ path, line }) => (line ? `${path}:${line}` : path)),
  ];
  return dim(places.length > 0 ? ` (${oneLine([...new Set(places)].join(', '), 200)})` : '');
}

export function checkLines(results: readonly CheckResult[]): Line[] {
  const lines = results.flatMap((one): Line[] => [
    [`Check ${one.id} `, MARKS[one.result], `: ${oneLine(one.why, 400)}`, placesOf(one)],
    ...(one.quotes ?? []).map((quote) => dim(`  > ${oneLine(quote, 160)}`)),
  ]);
  return lines.length > 0 ? ['', ...lines] : [];
}

export function recordLines({ sessions, simulated, records }: Schemas['CheckRecords']): Line[] {
  if (records.length === 0)
    return [
      "There are no checks. Write them in checks.yaml, in the suite's folder; see docs/guides/checks.md.",
    ];
  const rows = records.map(({ check, counts: { kept, broken, notApplicable, unknown } }) => [
    check.id,
    check.kind,
    kept + broken > 0 ? `${kept} (${formatShare(kept / (kept + broken))})` : '0',
    ...[broken, notApplicable, unknown].map(String),
  ]);
  const breaks = records.flatMap(({ check, examples }): Line[] =>
    examples.length === 0
      ? []
      : [
          '',
          bold(`Latest breaks of ${check.id}`),
          ...examples.map((one) => [`  ${shortId(one.sessionId)}  ${oneLine(one.why, 120)}`, placesOf(one)]),
        ],
  );
  return [
    ...table(['Check', 'Kind', 'Kept', 'Broken', 'Does not apply', 'Unknown'], rows),
    ...breaks,
    '',
    sessions === 0
      ? 'There are no sessions to score yet. Bring in your past ones with `pawl session import`.'
      : `This describes ${formatCount(sessions, 'stored session')}${simulated > 0 ? `, ${simulated} of them simulated` : ''}. It is no verdict.`,
    dim('To see a session: pawl session show ID. To test a change: pawl compare PATH --metric check:ID'),
  ];
}

function agreementCell({ compared, agreed, abstained, kappa }: Schemas['Agreement']): string {
  const notes = [
    kappa !== null && `kappa ${kappa.toFixed(2)}`,
    abstained > 0 && `${abstained} unanswered`,
  ].filter(Boolean);
  return compared + abstained === 0
    ? '-'
    : `${agreed} of ${compared}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
}

export function agreementLines({ judge, simulated, rubrics }: Schemas['JudgeAgreement']): Line[] {
  if (rubrics.length === 0) return ['No check is a rubric, so there is nothing to judge.'];
  const rows = rubrics.map(({ id, withLabels, withItself }) => [
    id,
    agreementCell(withLabels),
    agreementCell(withItself),
  ]);
  const unjudged = rubrics.reduce((sum, rubric) => sum + rubric.unjudged, 0);
  return [
    `The judge is ${judge ?? 'not set'}${simulated ? ' [simulated]' : ''}.`,
    ...table(['Rubric', 'Agrees with your labels', 'Agrees with itself'], rows),
    ...rubrics.flatMap(({ id, withLabels }) =>
      withLabels.disagreements.map(({ sessionId, expected, judged }): Line => [
        `${id} in ${shortId(sessionId)}: you say `,
        MARKS[expected],
        ', the judge says ',
        MARKS[judged],
      ]),
    ),
    ...(unjudged > 0
      ? [
          `${formatCount(unjudged, 'label')} can't be compared until the judge has read the session: pawl checks judge SESSION`,
        ]
      : []),
    dim(
      'To label: pawl session label ID CHECK kept|broken. To ask the judge twice: pawl checks judge --again',
    ),
  ];
}
