import type { UseQueryResult } from '@tanstack/react-query';
import { useLocation, useNavigate } from '@tanstack/react-router';
import { type KeyboardEvent, memo, type MouseEvent, type ReactNode, useMemo, useState } from 'react';
import type { Schemas } from '#api/client/client';
import { useUrlChoice } from '../data/url.js';
import { State } from '../ui/badge.js';
import { Segments } from '../ui/filters.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number } from '../ui/text.js';
import type { Experiment } from './labels.js';
import { differs } from './queries.js';

type Pair = Schemas['Pair'];

const PAIRS_AT_ONCE = 400;

interface TaskRow {
  taskId: string;
  pairs: Pair[];
  scored: number;
  baseline: number;
  candidate: number;
}

const isFlaky = ({ scored, baseline, candidate }: TaskRow): boolean =>
  [baseline, candidate].some((passed) => passed > 0 && passed < scored);

const FILTERS = {
  differing: { label: 'Differing', keeps: ({ pairs }: TaskRow) => pairs.some(differs) },
  worse: { label: 'Worse', keeps: ({ baseline, candidate }: TaskRow) => candidate < baseline },
  flaky: { label: 'Flaky', keeps: isFlaky },
  all: { label: 'All', keeps: () => true },
};
type Filter = keyof typeof FILTERS;

const COLUMNS: Column<TaskRow>[] = [
  {
    header: 'Task',
    sortBy: ({ taskId }) => taskId,
    cell: (row) => (
      <span className="task-name">
        <span className="clipped">{row.taskId}</span>
        {isFlaky(row) && <State is="flaky" />}
      </span>
    ),
  },
  {
    header: 'Baseline',
    look: 'number minor',
    sortBy: (row) => row.baseline / (row.scored || 1),
    cell: (row) => (row.scored > 0 ? `${row.baseline} of ${row.scored}` : '—'),
  },
  {
    header: 'Candidate',
    look: 'number minor',
    sortBy: (row) => row.candidate / (row.scored || 1),
    cell: (row) => (row.scored > 0 ? `${row.candidate} of ${row.scored}` : '—'),
  },
  {
    header: 'Pairs: baseline above, candidate below',
    look: 'main',
    cell: ({ pairs }) => <Strip pairs={pairs} />,
  },
];

export function TaskGrid({
  pairs,
  experiment,
}: {
  pairs: UseQueryResult<Pair[]>;
  experiment: Experiment;
}): ReactNode {
  const isSideBySide = experiment.restsOn?.isSideBySide;
  const tasks = useMemo(
    () =>
      byTask(
        (pairs.data ?? []).map((pair) => (isUsed(pair, isSideBySide) ? pair : { ...pair, counted: false })),
      ),
    [pairs.data, isSideBySide],
  );
  const [chosen, setFilter] = useUrlChoice('tasks', FILTERS);
  const filter = chosen ?? (tasks.some(FILTERS.differing.keeps) ? 'differing' : 'all');
  const rows = useMemo(() => tasks.filter(FILTERS[filter].keeps), [tasks, filter]);
  const options = Object.fromEntries(
    Object.entries(FILTERS).map(([key, { label, keeps }]) => [
      key,
      `${label} ${number(tasks.filter(keeps).length)}`,
    ]),
  ) as Record<Filter, string>;
  const empty =
    tasks.length === 0 ? (
      <Empty title="No pair yet">Pairs appear here as their trials are queued.</Empty>
    ) : (
      <Empty title="No such task">Choose All to see every task.</Empty>
    );
  return (
    <Card
      title="Tasks"
      note="Open a pair for both transcripts, diffs and grades. Flaky: one arm both passed and failed."
      actions={<Segments label="Tasks to show" options={options} value={filter} onChange={setFilter} />}
    >
      <div className="task-grid">
        <Loaded from={pairs}>
          {() => <Table label="Tasks" rows={rows} columns={COLUMNS} empty={empty} />}
        </Loaded>
      </div>
      <p className="footnote cluster grid-key">
        {Object.entries({
          passed: 'Passed',
          failed: 'Failed',
          waiting: 'Not finished',
          lost: 'No result',
        }).map(([mark, label]) => (
          <span key={mark}>
            <i className={`mark ${mark}`} /> {label}
          </span>
        ))}
        <span>A pair is coloured where its arms differ, and faint if the figures do not use it.</span>
      </p>
    </Card>
  );
}

/** The rows must add up to the table of metrics, which leaves out these pairs too. */
function isUsed({ counted, isShared, baseline }: Pair, isSideBySide?: boolean): boolean {
  return counted && !(isShared && isSideBySide) && !baseline.voidReason;
}

function byTask(pairs: readonly Pair[]): TaskRow[] {
  const rows = new Map<string, TaskRow>();
  for (const pair of pairs) {
    const row = rows.get(pair.taskId) ?? {
      taskId: pair.taskId,
      pairs: [],
      scored: 0,
      baseline: 0,
      candidate: 0,
    };
    rows.set(pair.taskId, row);
    row.pairs.push(pair);
    if (!pair.counted || differs(pair) === null) continue;
    row.scored++;
    row.baseline += Number(pair.baseline.passed);
    row.candidate += Number(pair.candidate.passed);
  }
  return [...rows.values()].sort((a, b) => a.taskId.localeCompare(b.taskId));
}

/** One task's pairs. There may be thousands, so they are plain links with one handler, and one tab stop in which arrow keys move. */
function Strip({ pairs }: { pairs: Pair[] }): ReactNode {
  const [limit, setLimit] = useState(PAIRS_AT_ONCE);
  const navigate = useNavigate();
  const base = useLocation({ select: ({ href }) => href.replace(/\/?([?#].*)?$/, '') });
  const open = (event: MouseEvent): void => {
    const href = (event.target as Element).closest('a')?.getAttribute('href');
    if (!href || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    void navigate({ href });
  };
  const step = ({ key, target }: KeyboardEvent): void => {
    const { previousElementSibling, nextElementSibling } = target as Element;
    const next = key === 'ArrowLeft' ? previousElementSibling : key === 'ArrowRight' && nextElementSibling;
    if (next instanceof HTMLElement) next.focus();
  };
  return (
    <div className="strip" onClick={open} onKeyDown={step}>
      {pairs.slice(0, limit).map((pair, at) => (
        <PairCell key={pair.index} pair={pair} base={base} isFirst={at === 0} />
      ))}
      {pairs.length > limit && (
        <button className="text-button" onClick={() => setLimit(2 * limit)}>
          {number(pairs.length - limit)} more
        </button>
      )}
    </div>
  );
}

function markOf({ passed, status }: Pair['baseline']): string {
  if (passed !== null) return passed ? 'passed' : 'failed';
  return status === 'lost' || status === 'cancelled' ? 'lost' : 'waiting';
}

const PairCell = memo(({ pair, base, isFirst }: { pair: Pair; base: string; isFirst: boolean }) => {
  const [baseline, candidate] = [markOf(pair.baseline), markOf(pair.candidate)];
  const tone = !differs(pair) ? 'plain' : pair.candidate.passed ? 'good' : 'bad';
  return (
    <a
      href={`${base}/pairs/${pair.index + 1}`}
      className={`pair ${tone} ${pair.counted ? '' : 'uncounted'}`}
      tabIndex={isFirst ? 0 : -1}
      title={`Pair ${pair.index + 1}: baseline ${baseline}, candidate ${candidate}`}
    >
      <i className={`mark ${baseline}`} />
      <i className={`mark ${candidate}`} />
    </a>
  );
});
