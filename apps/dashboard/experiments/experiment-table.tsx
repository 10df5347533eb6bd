import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { metricLabel } from '#core/format';
import { intervalText } from '#core/sentences/metrics';
import { isCurrent, usageCharged } from '#core/sentences/outcome';
import { api } from '../data/api.js';
import { type List, useList } from '../data/read.js';
import { Simulated } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number, spendText, Time, words } from '../ui/text.js';
import { Axis, IntervalBar, reachOf } from './interval.js';
import { deltaText, type Experiment, Outcome, PURPOSES, withMinus } from './labels.js';

export function useExperiments(filter: {
  status?: Experiment['status'];
  modificationId?: string;
}): List<Experiment> {
  return useList({ key: ['experiments', filter], watch: ['experiment', 'project'] }, (path, page) =>
    ok(api.GET('/projects/{name}/experiments', { params: { path, query: { ...filter, ...page } } })),
  );
}

interface TableProps {
  from: List<Experiment>;
  /** Set when all the rows test one modification. Each is then named by its purpose. */
  ofOne?: boolean;
  empty: ReactNode;
}

export function ExperimentTable({ from, ofOne = false, empty }: TableProps): ReactNode {
  return (
    <Loaded from={from}>
      {(rows) => (
        <Table
          stacks
          label="Experiments"
          rows={rows}
          columns={columnsFor(rows, ofOne)}
          more={from.more}
          empty={empty}
        />
      )}
    </Loaded>
  );
}

/** A list shows no figure that has been voided or superseded. */
function readingOf(experiment: Experiment): Schemas['MetricReading'] | undefined {
  return isCurrent(experiment) ? experiment.metrics[experiment.primary] : undefined;
}

function columnsFor(experiments: Experiment[], ofOne: boolean): Column<Experiment>[] {
  const reach = reachOf(
    experiments.flatMap(({ primary, metrics }) =>
      metrics[primary] ? [[primary, metrics[primary]] as const] : [],
    ),
  );
  return [
    {
      header: 'Experiment',
      look: 'main',
      cell: (experiment) => (
        <>
          <ItemLink to="experiments" id={experiment.id} className="clipped">
            {ofOne ? PURPOSES[experiment.purpose] : experiment.description}
          </ItemLink>
          <small>
            {!ofOne && `${words(experiment.purpose)} · `}
            {metricLabel(experiment.primary)} · <Time at={experiment.createdAt} />{' '}
            <Simulated when={experiment.simulated} />
          </small>
        </>
      ),
    },
    { header: 'Verdict', cell: (experiment) => <Outcome of={experiment} /> },
    {
      header: 'Change',
      look: 'number',
      cell: (experiment) => {
        const reading = readingOf(experiment);
        if (!reading) return '—';
        return (
          <>
            {deltaText(experiment.primary, reading.delta)}
            <small>{withMinus(intervalText(experiment.primary, reading.interval))}</small>
          </>
        );
      },
    },
    {
      header: 'Interval',
      heading: <Axis reach={reach} />,
      look: 'minor',
      cell: (experiment) => {
        const reading = readingOf(experiment);
        return reading && <IntervalBar metric={experiment.primary} reading={reading} reach={reach} />;
      },
    },
    { header: 'Trials', look: 'number minor', cell: ({ trials }) => number(trials) },
    { header: 'Spent', look: 'number minor', cell: (experiment) => spendText(usageCharged(experiment)) },
  ];
}
