import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatShare, isScore, metricLabel } from '#core/format';
import { claimsOf } from '#core/sentences/progress';
import { Chart } from '../ui/chart.js';
import { Card } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { type Experiment, tickText } from './labels.js';

const afterPairs = (pairs: number | string): string => `After pair ${pairs}`;

interface EvidenceProps {
  experiment: Experiment;
  overTime: UseQueryResult<Schemas['Course']>;
}

export function Evidence({ experiment, overTime }: EvidenceProps): ReactNode {
  const { evidence, primary, confidence, metrics } = experiment;
  if (!metrics[primary]) return null;
  const claims = claimsOf(experiment);
  const legend = claims.map(([way, claim], at) => (
    <span key={way} className={at > 0 ? 'key dashed' : 'key'}>
      For {claim} {formatShare(evidence[way])}
    </span>
  ));
  return (
    <div className="columns">
      <Card title="Evidence" note="Toward the threshold, pair by pair" actions={legend}>
        <Loaded from={overTime}>
          {({ points }) => (
            <Chart
              label="Evidence by pairs counted"
              points={points}
              x={(point) => point.pairs}
              xLabel={afterPairs}
              series={claims.map(([way, claim], at) => ({
                name: `For ${claim}`,
                y: (point: (typeof points)[number]) => point.evidence[way],
                dashed: at > 0,
              }))}
              format={(share) => formatShare(share)}
              ticks={[0, 0.5, 1]}
              mark={{ y: 1, label: 'Threshold' }}
            />
          )}
        </Loaded>
      </Card>
      <Card
        title={`Change in ${metricLabel(primary).toLowerCase()}`}
        note={`With its ${formatShare(confidence)} interval, pair by pair`}
      >
        <Loaded from={overTime}>
          {({ points }) => (
            <Chart
              label="The change and its interval by pairs counted"
              points={points}
              x={(point) => point.pairs}
              xLabel={afterPairs}
              series={[{ name: 'Change', y: ({ delta }) => delta, interval: ({ interval }) => interval }]}
              format={(delta) => tickText(primary, delta)}
              ticks={isScore(primary) ? [-1, -0.5, 0, 0.5, 1] : undefined}
              mark={{ y: 0 }}
            />
          )}
        </Loaded>
      </Card>
    </div>
  );
}
