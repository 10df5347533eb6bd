import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Loaded } from './states.js';
import type { TrendProps } from './trend.js';

// The chart library is most of the dashboard's code, so it loads beside a screen's data and no screen waits
// for it. Not through `lazy`, whose fallback React holds for 300 ms.
const library = import('./trend.js');

export function Chart<Point>({ height = 190, ...props }: TrendProps<Point> & { height?: number }): ReactNode {
  const charts = useQuery({ queryKey: ['charts'], queryFn: () => library, structuralSharing: false });
  return (
    <div className="chart" style={{ height }}>
      <Loaded from={charts}>{({ Trend }) => <Trend {...props} />}</Loaded>
    </div>
  );
}
