import type { ReactNode } from 'react';
import {
  CartesianGrid,
  ReferenceLine,
  Scatter,
  ScatterChart,
  useXAxisScale,
  useYAxisScale,
  XAxis,
  YAxis,
} from 'recharts';
import { metricLabel } from '#core/format';
import { type Metric, tickText } from '../experiments/labels.js';
import { AXIS } from '../ui/trend.js';
import { placeLabels } from './place-labels.js';

interface PlotProps {
  points: { label: string; deltas: Record<string, number>; onFrontier: boolean }[];
  /** Absent for an agent that reports success alone. */
  against?: Metric;
}

const PADDING = 24;

export function FrontierPlot({ points, against }: PlotProps): ReactNode {
  // A point whose figure is unknown has no place on the plot.
  const placed = points
    .map(({ deltas, ...point }) => ({
      ...point,
      x: against ? deltas[against] : 0,
      y: deltas.objective_success,
    }))
    .filter(({ x, y }) => x !== undefined && y !== undefined);
  return (
    <ScatterChart
      responsive
      aria-label="Change in success against change in cost"
      style={{ width: '100%', height: '100%' }}
      margin={{ top: 20, right: 16, bottom: 20, left: 16 }}
    >
      <CartesianGrid stroke="var(--line)" />
      <XAxis
        {...AXIS}
        type="number"
        dataKey="x"
        hide={!against}
        domain={['auto', 'auto']}
        padding={{ left: PADDING, right: 2 * PADDING }}
        tickFormatter={(delta: number) => (against ? tickText(against, delta) : '')}
        label={{
          value: against && `Change in ${metricLabel(against).toLowerCase()} (less is better)`,
          position: 'bottom',
          offset: 0,
          ...AXIS.tick,
        }}
      />
      <YAxis
        {...AXIS}
        type="number"
        dataKey="y"
        width={44}
        domain={['auto', 'auto']}
        padding={{ bottom: PADDING }}
        tickFormatter={(delta: number) => tickText('objective_success', delta)}
        label={{
          value: 'Change in success, points',
          angle: -90,
          position: 'left',
          offset: 2,
          style: { textAnchor: 'middle' },
          ...AXIS.tick,
        }}
      />
      <ReferenceLine x={0} stroke="var(--muted)" />
      <ReferenceLine y={0} stroke="var(--muted)" />
      {[false, true].map((isOn) => (
        <Scatter
          key={String(isOn)}
          data={placed.filter(({ onFrontier }) => onFrontier === isOn)}
          fill={isOn ? 'var(--info)' : 'var(--surface)'}
          stroke={isOn ? 'var(--info)' : 'var(--muted)'}
          strokeWidth={1.5}
          isAnimationActive={false}
        />
      ))}
      <Labels points={placed} />
    </ScatterChart>
  );
}

function Labels({ points }: { points: { label: string; x?: number; y?: number }[] }): ReactNode {
  const [toX, toY] = [useXAxisScale(), useYAxisScale()];
  if (!toX || !toY) return null;
  const dots = points.map(({ label, x, y }) => ({ label, x: toX(x) ?? 0, y: toY(y) ?? 0 }));
  return placeLabels(dots).map(({ label, x, y }) => (
    <text
      key={label}
      className="point-label"
      x={x}
      y={y}
      dy={4}
      textAnchor="middle"
      fill="var(--ink)"
      fontSize={12}
    >
      {label}
    </text>
  ));
}
