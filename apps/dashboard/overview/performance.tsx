import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount, formatShare, formatUsd } from '#core/format';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { Simulated } from '../ui/badge.js';
import { Chart } from '../ui/chart.js';
import { SectionLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { compact } from '../ui/text.js';

type Point = Schemas['Performance']['generations'][number];

const MEASURES = {
  success: { title: 'Success', format: (share: number) => formatShare(share), ticks: [0, 0.5, 1] },
  costUsd: { title: 'Cost per task', format: formatUsd, ticks: undefined },
  tokens: { title: 'Tokens per task', format: compact, ticks: undefined },
};

export function Performance(): ReactNode {
  const read = useRead({ key: ['performance'], watch: ['project', 'modification'], polled: true }, (path) =>
    ok(api.GET('/projects/{name}/generations/performance', { params: { path } })),
  );
  return (
    <Loaded from={read}>
      {({ generations }) => (
        <div className="columns">
          <Measure points={generations} of="success" />
          <Measure
            points={generations}
            of={generations.some(({ costUsd }) => costUsd?.mean) ? 'costUsd' : 'tokens'}
          />
        </div>
      )}
    </Loaded>
  );
}

function Measure({ points, of }: { points: Point[]; of: keyof typeof MEASURES }): ReactNode {
  const { title, format, ticks } = MEASURES[of];
  const simulated = useProject().data?.simulated;
  const live = points.at(-1);
  const estimate = live?.[of];
  return (
    <Card
      title={title}
      note="All recent holdout trials of each generation, with 95% intervals"
      actions={<Simulated when={simulated} />}
    >
      {points.some((point) => point[of]) ? (
        <>
          <p className="padded headline">
            <span className="figure">{estimate ? format(estimate.mean) : '—'}</span>{' '}
            <span className="muted small">
              {estimate
                ? `${format(estimate.low)} to ${format(estimate.high)}, from ${formatCount(live.trials, 'trial')}`
                : 'The live generation has no trials yet'}
            </span>
          </p>
          <Chart
            discrete
            height={150}
            label={`${title} by generation`}
            points={points}
            x={({ generation }) => generation}
            xLabel={(generation) => `Generation ${generation}`}
            series={[
              {
                name: title,
                y: (point) => point[of]?.mean ?? null,
                interval: (point) => point[of] && [point[of].low, point[of].high],
              },
            ]}
            format={format}
            ticks={ticks}
          />
        </>
      ) : points.some(({ trials }) => trials > 1) ? (
        <Empty title="This agent reports no usage">Cost shows for agents that report their tokens.</Empty>
      ) : (
        <Empty title="Not measured yet">
          Validate a modification, or <SectionLink to="batches">start a batch</SectionLink> of the holdout.
        </Empty>
      )}
    </Card>
  );
}
