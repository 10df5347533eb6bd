import { lazy, type ReactNode, Suspense } from 'react';
import type { TrendProps } from './trend.js';

// The chart library is most of the dashboard's code, so no screen waits for it.
const Trend = lazy(async () => ({ default: (await import('./trend.js')).Trend }));

export function Chart<Point>({ height = 190, ...props }: TrendProps<Point> & { height?: number }): ReactNode {
  return (
    <div className="chart" style={{ height }}>
      <Suspense>
        <Trend {...(props as TrendProps<unknown>)} />
      </Suspense>
    </div>
  );
}
