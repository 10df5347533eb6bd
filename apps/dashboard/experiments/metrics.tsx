import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { formatMetric, formatShare, inMetricOrder, isCheck, isScore, metricLabel } from '#core/format';
import { isIdle, type MetricRow, metricRows } from '#core/sentences/metrics';
import { isCurrent } from '#core/sentences/outcome';
import { State } from '../ui/badge.js';
import { LIST, number } from '../ui/text.js';
import { Axis, IntervalBar, reachOf } from './interval.js';
import { deltaText, type Experiment, type Metric, withMinus } from './labels.js';

type Reading = Schemas['MetricReading'];

const ROLES = { primary: 'Goal', guardrail: 'Guardrails', info: 'Also measured' };

export function Metrics({ experiment }: { experiment: Experiment }): ReactNode {
  const rows = metricRows<Reading>(experiment);
  if (rows.length === 0) return null;
  const zeros = inMetricOrder(experiment.metrics).filter((entry) => isIdle(...entry));
  const reach = reachOf(rows.map(({ metric, reading }) => [metric, reading]));
  return (
    <section className="card metrics" aria-label="Metrics">
      <table>
        <thead>
          <tr>
            <th scope="col">Metric</th>
            <th scope="col" className="number">
              Baseline
            </th>
            <th scope="col" className="number">
              Candidate
            </th>
            <th scope="col" className="number">
              Change
            </th>
            <th scope="col" className="plot">
              <Axis reach={reach} />
            </th>
            <th scope="col">Finding</th>
          </tr>
        </thead>
        {Object.entries(ROLES).map(([role, heading]) => {
          const group = rows.filter(({ reading }) => reading.role === role);
          return (
            group.length > 0 && (
              <tbody key={role} className={role}>
                <tr className="group">
                  <th scope="rowgroup" colSpan={6}>
                    {heading}
                  </th>
                </tr>
                {group.map((row) => (
                  <Row key={row.metric} {...{ row, reach, experiment }} />
                ))}
              </tbody>
            )
          );
        })}
      </table>
      <p className="footnote">
        Bars are {formatShare(experiment.confidence)} intervals, in points for success and checks, or else in
        percent of the baseline, and grey until shown better or worse.
        {rows.some(({ metric }) => !isScore(metric)) &&
          ' Less is better for all but those. A guardrail is settled by its estimate, so its interval may still be wide.'}
        {zeros.length > 0 &&
          ` Zero in both arms: ${LIST.format(zeros.map(([metric]) => metricLabel(metric).toLowerCase()))}.`}
      </p>
    </section>
  );
}

interface RowProps {
  row: MetricRow<Reading>;
  reach: number;
  experiment: Experiment;
}

function Row({ row, reach, experiment }: RowProps): ReactNode {
  const { policy, goal } = experiment;
  const { metric, reading, counts } = row;
  const { role, perSolved } = reading;
  const isSuccess = metric === 'objective_success';
  const arm = (which: 'baseline' | 'candidate'): ReactNode => (
    <td className="number">
      {row[which]}
      {counts && <small>{counts[which]}</small>}
      {typeof perSolved?.[which] === 'number' && (
        <small>{formatMetric(metric, perSolved[which])} per solved</small>
      )}
    </td>
  );
  const seeks = role === 'primary' && goal === 'gain';
  const sought = isSuccess ? policy.minEffect : isCheck(metric) ? policy.minCheckEffect : -policy.minSaving;
  return (
    <tr>
      <th scope="row">
        {row.label}
        {seeks && (
          <small>
            seeks {isScore(metric) ? deltaText(metric, sought) : `−${formatShare(-sought)}`} (dashed)
          </small>
        )}
        {role === 'primary' && goal === 'no_harm' && (
          <small>must rule out {deltaText(metric, -policy.maxDrop)}</small>
        )}
        {role === 'guardrail' && <small>tolerates {toleranceText(metric, reading, experiment)}</small>}
      </th>
      {arm('baseline')}
      {arm('candidate')}
      <td className="number change">
        {withMinus(row.delta)}
        <small>{withMinus(row.interval)}</small>
      </td>
      <td className="plot">
        <IntervalBar
          {...{ metric, reach }}
          reading={isCurrent(experiment) ? reading : { ...reading, finding: 'undecided' }}
          sought={seeks ? sought : undefined}
        />
      </td>
      <td className="finding">
        <State is={row.finding} />
      </td>
    </tr>
  );
}

function toleranceText(metric: Metric, { perSolved }: Reading, { policy, primary }: Experiment): string {
  if (isScore(metric))
    return deltaText(metric, isCheck(metric) || isCheck(primary) ? -policy.maxDrop : -policy.successMargin);
  const tolerance = policy.tolerances[metric as keyof typeof policy.tolerances] ?? 0;
  // A count's tolerance is a share of its baseline or of 1, whichever is more.
  return `+${formatShare(tolerance)} ${perSolved ? 'per solved' : `or +${number(tolerance)}`}`;
}
