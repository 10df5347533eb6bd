import './interval.css';
import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { isScore } from '#core/format';
import { intervalText } from '#core/sentences/metrics';
import { toneOf } from '../ui/badge.js';
import { deltaText, type Metric } from './labels.js';

type Reading = Schemas['MetricReading'];

const REACHES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1];

/** Puts a change on the axis that all metrics share: a score's change as it is, any other as a share of its baseline. */
function onAxis(metric: Metric, { baseline }: Reading, change: number): number {
  return isScore(metric) || change === 0 ? change : change / baseline;
}

/** How far the axis runs on each side of zero: far enough for the main metric's interval and for every estimate. */
export function reachOf(readings: readonly (readonly [Metric, Reading])[]): number {
  const sizes = readings.flatMap(([metric, reading]) =>
    [reading.delta, ...((reading.role === 'primary' && reading.interval) || [])].map((change) =>
      Math.abs(onAxis(metric, reading, change)),
    ),
  );
  return REACHES.find((reach) => sizes.every((size) => size <= reach)) ?? 1;
}

export function Axis({ reach }: { reach: number }): ReactNode {
  const end = Math.round(100 * reach);
  return (
    <>
      <span className="spoken">Interval</span>
      <span className="axis" aria-hidden>
        {[`−${end}`, `−${end / 2}`, '0', `+${end / 2}`, `+${end}`].map((tick) => (
          <span key={tick}>{tick}</span>
        ))}
      </span>
    </>
  );
}

interface IntervalProps {
  metric: Metric;
  reading: Reading;
  reach: number;
  /** The change that the experiment looks for, on the axis. */
  sought?: number;
}

/** Its colour is the gate's finding, never the sign of the change. */
export function IntervalBar({ metric, reading, reach, sought }: IntervalProps): ReactNode {
  const { delta, interval, finding } = reading;
  const place = (change: number): number => 50 + (50 * onAxis(metric, reading, change)) / reach;
  const within = (at: number): number => Math.min(100, Math.max(0, at));
  const [low = 0, high = 0] = (interval ?? [delta, delta]).map(place);
  const estimate = place(delta);
  return (
    <span
      className={`interval ${toneOf(finding)} ${low < 0 && high > 100 ? 'vague' : ''}`}
      role="img"
      aria-label={`${deltaText(metric, delta)}, ${interval ? `from ${intervalText(metric, interval)}` : 'with no interval'}`}
    >
      {sought !== undefined && Math.abs(sought) <= reach && (
        <i className="sought" style={{ left: `${50 + (50 * sought) / reach}%` }} />
      )}
      {interval && (
        <i className="span" style={{ left: `${within(low)}%`, right: `${100 - within(high)}%` }} />
      )}
      {low < 0 && <i className="beyond below" />}
      {high > 100 && <i className="beyond above" />}
      {estimate === within(estimate) && <i className="estimate" style={{ left: `${estimate}%` }} />}
    </span>
  );
}
