import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatMetric } from '#core/format';
import { trialOutcome } from '#core/sentences/ending';
import { api } from '../data/api.js';
import { useList } from '../data/read.js';
import { useUrlChoice } from '../data/url.js';
import { ArmName } from '../experiments/arms.js';
import { Simulated, State } from '../ui/badge.js';
import { Segments } from '../ui/filters.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { Time, words } from '../ui/text.js';

type Trial = Schemas['Trial'];

export const MODES: Record<Trial['mode'], string> = {
  agent: "The agent's work",
  start: 'The task as it starts',
  solution: 'The reference solution',
};
const RESULTS = { failed: 'Failed', passed: 'Passed' };

const COLUMNS: Column<Trial>[] = [
  {
    header: 'Task',
    look: 'main',
    cell: ({ id, taskId, mode, simulated, experimentId, arm }) => (
      <>
        <ItemLink to="trials" id={id}>
          {taskId}
        </ItemLink>{' '}
        <Simulated when={simulated} />
        {experimentId && arm && (
          <small className="clipped">
            {words(arm)}: <ArmName experimentId={experimentId} arm={arm} />
          </small>
        )}
        {mode !== 'agent' && <small>{MODES[mode]}</small>}
      </>
    ),
  },
  { header: 'Result', cell: (trial) => <State is={trialOutcome(trial)} /> },
  { header: 'Turns', look: 'number minor', cell: ({ measures }) => measures?.turns_per_task ?? '—' },
  {
    header: 'Tokens',
    look: 'number minor',
    cell: ({ measures }) =>
      measures?.tokens_per_task === undefined
        ? '—'
        : formatMetric('tokens_per_task', measures.tokens_per_task),
  },
  { header: 'Queued', look: 'number minor', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

/** A check of the graders runs no agent, and some agents report neither figure. */
function columnsFor(trials: Trial[]): Column<Trial>[] {
  const isMeasured = trials.some(
    ({ mode, measures }) => mode === 'agent' && (measures?.turns_per_task ?? measures?.tokens_per_task),
  );
  return COLUMNS.filter(({ header }) => isMeasured || (header !== 'Turns' && header !== 'Tokens'));
}

export function Trials({ filter }: { filter: { batchId: string } | { taskId: string } }): ReactNode {
  const [result, setResult] = useUrlChoice('result', RESULTS);
  const query = { ...filter, passed: result && String(result === 'passed') };
  const list = useList({ key: ['trials', query], watch: ['batch', 'experiment', 'session'] }, (path, page) =>
    ok(api.GET('/projects/{name}/trials', { params: { path, query: { ...query, ...page } } })),
  );
  const empty = result ? (
    <Empty title={`No trial has ${result}`}>Choose All to see the rest.</Empty>
  ) : (
    <Empty title="No trial yet">Start a batch to run some.</Empty>
  );
  return (
    <Card
      title="Trials"
      actions={<Segments label="Result" any="All" options={RESULTS} value={result} onChange={setResult} />}
    >
      <Loaded from={list}>
        {(rows) => (
          <Table label="Trials" rows={rows} columns={columnsFor(rows)} more={list.more} empty={empty} />
        )}
      </Loaded>
    </Card>
  );
}
