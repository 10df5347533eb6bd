import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount, formatRate, formatUsd } from '#core/format';
import { forecastBasis } from '#core/sentences/plan';
import { useBatches } from '../batches/queries.js';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { tickText } from '../experiments/labels.js';
import { Card, Meter } from '../ui/page.js';
import { Loaded, Loading, Warnings } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number } from '../ui/text.js';

type Forecast = Schemas['ProjectPlan']['effects'][number];

/** Enough for a share to be right within about two points, and quick enough to wait for. */
const RUNS = 500;
const SIZES = [0, 0.5, 1, 1.5, 2];

const COLUMNS: Column<Forecast>[] = [
  {
    header: 'True change',
    cell: ({ effect }) => (effect === 0 ? 'None' : `${tickText('objective_success', effect)} points`),
  },
  {
    header: 'Chance that it is found improved',
    look: 'main',
    cell: ({ admitted }) => (
      <span className="rate">
        <Meter share={admitted} />
        {formatRate(admitted)}
      </span>
    ),
  },
  { header: 'Mean trials', look: 'number', cell: ({ meanTrials }) => number(Math.round(meanTrials)) },
  { header: 'Nine in ten within', look: 'number minor', cell: ({ p90Trials }) => number(p90Trials) },
  {
    header: 'Mean cost',
    look: 'number minor',
    cell: ({ meanCostUsd }) => (meanCostUsd === null ? '—' : formatUsd(meanCostUsd)),
  },
];

export function Power(): ReactNode {
  const { data, error } = useBatches('finished');
  return data || error ? <Forecasts lastBatchId={data?.[0]?.id} /> : <Loading />;
}

function Forecasts({ lastBatchId }: { lastBatchId?: string }): ReactNode {
  const { suiteDigest, generation, policy, agent } = useProject().data ?? {};
  // A plan costs seconds of the server's time, so it is made again only when what it rests on changes.
  const read = useRead(
    { key: ['plan', suiteDigest, generation, policy, agent, lastBatchId], watch: [] },
    (path) => ok(api.POST('/projects/{name}/plan', { params: { path }, body: { runs: RUNS, sizes: SIZES } })),
  );
  return (
    <Card title="What it can detect, and at what cost">
      <Loaded from={read}>
        {({ effect, admitted, meanTrials, meanCostUsd, effects, warnings, ...basis }) => (
          <>
            <p className="padded lead">
              A gain of {number(100 * effect)} points is found {formatRate(admitted)} of the time, in about{' '}
              {formatCount(Math.round(meanTrials), 'trial')}
              {meanCostUsd !== null && ` for ${formatUsd(meanCostUsd)}`}.
            </p>
            <Warnings of={warnings} />
            <Table
              label="Forecasts"
              rows={effects}
              columns={meanCostUsd === null ? COLUMNS.slice(0, -1) : COLUMNS}
              empty={null}
            />
            <p className="footnote">
              The gate was run {RUNS} times for each row. {forecastBasis(basis)}
              {basis.pastTrials === 0 && ' Start a batch to measure it.'}
            </p>
          </>
        )}
      </Loaded>
    </Card>
  );
}
