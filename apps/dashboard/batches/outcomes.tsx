import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { TASK_FAULTS } from '#core/sentences/batch';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Badge } from '../ui/badge.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number, words } from '../ui/text.js';

type Outcome = Schemas['BatchOutcomes']['tasks'][number];

export function useOutcomes(id: string): UseQueryResult<Schemas['BatchOutcomes']> {
  return useRead({ key: ['outcomes', id], watch: [`batch:${id}`] }, (path) =>
    ok(api.GET('/projects/{name}/batches/{id}/outcomes', { params: { path: { ...path, id } } })),
  );
}

function columnsFor({ status }: Schemas['Batch']): Column<Outcome>[] {
  // A task that the check has not reached yet has no fault.
  const findingOf = ({ check }: Outcome): NonNullable<Outcome['check']>['finding'] | undefined =>
    check?.finding === 'not_run' && status !== 'finished' ? undefined : check?.finding;
  return [
    {
      header: 'Task',
      look: 'main',
      sortBy: ({ taskId }) => taskId,
      cell: (task) => {
        const finding = findingOf(task);
        return (
          <>
            {task.taskId}
            {finding && finding !== 'ok' && <small>{TASK_FAULTS[finding]}</small>}
          </>
        );
      },
    },
    {
      header: 'Outcome',
      look: 'number',
      sortBy: ({ check, passed, trials }) => check?.finding ?? passed / (trials || 1),
      cell: (task) => {
        const { check, passed, trials, voided } = task;
        const finding = findingOf(task);
        if (finding === 'ok') return <Badge tone="good">Sound</Badge>;
        if (finding) return <Badge tone="warn">{words(finding)}</Badge>;
        if (check || trials + voided === 0) return <span className="muted">No result</span>;
        return `${number(passed)} of ${number(trials)} passed${voided > 0 ? `, ${number(voided)} void` : ''}`;
      },
    },
  ];
}

export function Outcomes({ batch }: { batch: Schemas['Batch'] }): ReactNode {
  const empty = <Empty title="No result yet">Tasks appear as their trials are graded.</Empty>;
  return (
    <Card
      title="By task"
      note={batch.purpose === 'check' && 'A sound task fails as it starts, and passes with its solution.'}
    >
      <Loaded from={useOutcomes(batch.id)}>
        {({ tasks }) => <Table label="Outcomes" rows={tasks} columns={columnsFor(batch)} empty={empty} />}
      </Loaded>
    </Card>
  );
}
