import type { ReactNode } from 'react';
import { formatCount, formatMetric, metricLabel } from '#core/format';
import { useUrlChoice } from '../data/url.js';
import { Simulated } from '../ui/badge.js';
import { Chart } from '../ui/chart.js';
import { Command } from '../ui/command.js';
import { Segments } from '../ui/filters.js';
import { Card } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { compact, LIST } from '../ui/text.js';
import type { Report } from './report.js';

const SOURCES = { real: 'Real work', train: 'Train trials' };
const SIGNALS = [
  'turns_per_task',
  'corrections',
  'repeated_errors',
  'retracements',
  'avoidable_prompts',
  'missing_tool_failures',
  'harness_adherence_misses',
];

const labelOf = (signal: string): string => (signal === 'corrections' ? 'Corrections' : metricLabel(signal));

export function FrictionTrends({ friction, simulated }: Report): ReactNode {
  const [chosen, setSource] = useUrlChoice('friction', SOURCES);
  const source = chosen ?? (friction.real.length < Math.min(2, friction.train.length) ? 'train' : 'real');
  const periods = friction[source];
  const known = SIGNALS.filter((signal) => periods.some(({ means }) => signal in means));
  const signals = known.filter((signal) => periods.some(({ means }) => means[signal]));
  const zeros = known.filter((signal) => !signals.includes(signal));
  const sessions = periods.reduce((sum, period) => sum + period.sessions, 0);
  return (
    <Card
      title="Friction"
      note={`Means per session, by ${source === 'real' ? 'day' : 'generation'}, from ${formatCount(sessions, 'session')}. Less is better.`}
      actions={
        <>
          <Simulated when={simulated} />
          <Segments label="Source of friction" options={SOURCES} value={source} onChange={setSource} />
        </>
      }
    >
      {known.length === 0 ? (
        <Empty title="No trace in this window shows friction">
          Bring in your own transcripts with <Command>session import</Command>, or run a batch of the train
          split.
        </Empty>
      ) : (
        <div className="multiples">
          {signals.map((signal) => {
            const latest = periods.at(-1)?.means[signal];
            return (
              <div key={signal}>
                <h3 className="cluster spread">
                  <span className="muted">{labelOf(signal)}</span>
                  {latest !== undefined && formatMetric(signal, latest)}
                </h3>
                {periods.length > 1 && (
                  <Chart
                    discrete
                    height={110}
                    label={labelOf(signal)}
                    points={periods}
                    x={({ period }) => period.replace(/^\d{4}-|^generation /i, '')}
                    xLabel={(x) => (source === 'real' ? String(x) : `Generation ${x}`)}
                    series={[{ name: 'Mean', y: ({ means }) => means[signal] ?? null }]}
                    format={compact}
                  />
                )}
              </div>
            );
          })}
        </div>
      )}
      {zeros.length > 0 && (
        <p className="footnote">
          Zero throughout: {LIST.format(zeros.map((signal) => labelOf(signal).toLowerCase()))}.
        </p>
      )}
    </Card>
  );
}
