import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { usageCharged } from '#core/sentences/outcome';
import { Simulated, State } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { ItemLink } from '../ui/links.js';
import { Card, Meter, Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number, spendText, Time } from '../ui/text.js';
import { batchTitle, useBatches } from './queries.js';
import { Queue } from './queue.js';
import { StartBatch } from './start-batch.js';

const COLUMNS: Column<Schemas['Batch']>[] = [
  {
    header: 'Batch',
    look: 'main',
    cell: (batch) => (
      <>
        <ItemLink to="batches" id={batch.id}>
          {batchTitle(batch)}
        </ItemLink>
        <small>
          <Time at={batch.createdAt} /> <Simulated when={batch.simulated} />
        </small>
      </>
    ),
  },
  { header: 'Status', cell: ({ status }) => <State is={status} /> },
  { header: 'Progress', look: 'minor', cell: ({ trials, planned }) => <Meter share={trials / planned} /> },
  {
    header: 'Passed',
    look: 'number',
    cell: ({ purpose, passed, trials }) =>
      purpose === 'check' || trials === 0 ? '—' : `${number(passed)} of ${number(trials)}`,
  },
  { header: 'Spent', look: 'number minor', cell: (batch) => spendText(usageCharged(batch)) },
];

export function Batches(): ReactNode {
  const list = useBatches();
  const empty = (
    <Empty title="No batch yet">
      Start one here, or run <Command>eval solve all</Command>, to see how the live harness does on each task.
    </Empty>
  );
  return (
    <Page title="Batches" facts="Queued trials of one harness." actions={<StartBatch />}>
      <Card title="Queue" note="A pending trial waits for a place in its run, and a queued one for a worker.">
        <Queue />
      </Card>
      <div className="card">
        <Loaded from={list}>
          {(rows) => (
            <Table stacks label="Batches" rows={rows} columns={COLUMNS} more={list.more} empty={empty} />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
