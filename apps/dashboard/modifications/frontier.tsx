import { lazy, type ReactNode, Suspense } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { METRIC_LABELS, metricLabel } from '#core/format';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { useUrlChoice } from '../data/url.js';
import { deltaText, type Metric } from '../experiments/labels.js';
import { Badge, Simulated } from '../ui/badge.js';
import { Select } from '../ui/filters.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';

// Fetched at once, as the other charts are, so that a later outage can't keep it away.
const plotCode = import('./frontier-plot.js');
const Plot = lazy(async () => ({ default: (await plotCode).FrontierPlot }));

export function Frontier(): ReactNode {
  const frontier = useRead({ key: ['frontier'], watch: ['modification', 'project'], polled: true }, (path) =>
    ok(api.GET('/projects/{name}/frontier', { params: { path } })),
  );
  const points = frontier.data?.points ?? [];
  const options = Object.fromEntries(
    Object.entries(METRIC_LABELS).filter(
      ([metric]) => metric !== 'objective_success' && points.some(({ deltas }) => metric in deltas),
    ),
  ) as Record<Metric, string>;
  const [chosen, setAgainst] = useUrlChoice('against', options);
  const against = chosen ?? (Object.keys(options)[0] as Metric | undefined);
  return (
    <Card
      title="Pareto frontier"
      note="Open candidates against the live harness. One is on the frontier if no other matches it on every judged metric and beats it on one."
      actions={
        against && <Select label="Success against" options={options} value={against} onChange={setAgainst} />
      }
    >
      <Loaded from={frontier}>
        {() =>
          points.length > 1 ? (
            <Candidates points={points} against={against} />
          ) : (
            <Empty title="No open candidate has shown a gain">
              Validate a modification. One that ends improved or as a tradeoff appears here until it is
              applied.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function Candidates({
  points,
  against,
}: {
  points: Schemas['Frontier']['points'];
  against?: Metric;
}): ReactNode {
  const labelled = points.map((point, at) => ({ ...point, label: point.experiment ? String(at) : 'Live' }));
  return (
    <div className="columns">
      <div className="chart" style={{ height: 260 }}>
        <Suspense>
          <Plot points={labelled} against={against} />
        </Suspense>
      </div>
      <ol className="rows">
        {labelled.map(
          ({ experiment, deltas, onFrontier, label }) =>
            experiment && (
              <li key={experiment.id}>
                <strong className="ordinal">{label}</strong>
                <div className="grow">
                  <ItemLink to="experiments" id={experiment.id} className="clipped">
                    {experiment.description}
                  </ItemLink>
                  <small>
                    {(['objective_success', against] as const)
                      .flatMap((metric) =>
                        metric && deltas[metric] !== undefined
                          ? `${metricLabel(metric)} ${deltaText(metric, deltas[metric])}`
                          : [],
                      )
                      .join(' · ')}{' '}
                    <Simulated when={experiment.simulated} />
                  </small>
                </div>
                <Badge tone={onFrontier ? 'info' : 'plain'}>
                  {onFrontier ? 'On the frontier' : 'Dominated'}
                </Badge>
              </li>
            ),
        )}
      </ol>
    </div>
  );
}
