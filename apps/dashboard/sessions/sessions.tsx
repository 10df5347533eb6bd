import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useList } from '../data/read.js';
import { useUrlChoice, useUrlParam } from '../data/url.js';
import { Simulated, State } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { Search, Segments } from '../ui/filters.js';
import { ItemLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number, spendText, Time } from '../ui/text.js';
import { frictionCount } from './friction.js';
import { kindOf, stateOf, titleOf } from './labels.js';
import { Mistakes } from './mistakes.js';

const KINDS = { work: 'Asked', imported: 'Imported', proposer: 'Proposer' };

const COLUMNS: Column<Schemas['Session']>[] = [
  {
    header: 'Session',
    look: 'main',
    cell: (session) => (
      <>
        <ItemLink to="sessions" id={session.id} className="clipped">
          {titleOf(session)}
        </ItemLink>
        <small>
          {kindOf(session)} · <Time at={session.createdAt} /> <Simulated when={session.simulated} />
        </small>
      </>
    ),
  },
  { header: 'Status', cell: (session) => <State is={stateOf(session)} /> },
  { header: 'Turns', look: 'number minor', cell: ({ turns }) => turns ?? '—' },
  { header: 'Tool errors', look: 'number minor', cell: ({ toolErrors }) => number(toolErrors) },
  { header: 'Friction', look: 'number', cell: ({ friction }) => frictionCount(friction) ?? '—' },
  { header: 'Spent', look: 'number minor', cell: ({ usage }) => spendText(usage) },
];

export function Sessions(): ReactNode {
  const [kind, setKind] = useUrlChoice('kind', KINDS);
  const [given, setSearch] = useUrlParam('search');
  const search = given?.trim() || undefined;
  const list = useList({ key: ['sessions', kind, search], watch: ['session'] }, (path, page) =>
    ok(api.GET('/projects/{name}/sessions', { params: { path, query: { kind, search, ...page } } })),
  );
  const empty =
    kind || search ? (
      <Empty title="None matches">Search for other words of the prompt, or choose another kind.</Empty>
    ) : (
      <Empty title="No session yet">
        Run <Command>ask PROMPT</Command>, or bring in your own transcripts with{' '}
        <Command>session import</Command>.
      </Empty>
    );
  return (
    <Page
      title="Sessions"
      facts="Runs of the agent outside the suite. Their friction is what proposals answer."
    >
      {!kind && !search && <Mistakes />}
      <div className="card">
        <div className="card-head spread">
          <Segments label="Kind" any="All real work" options={KINDS} value={kind} onChange={setKind} />
          <Search label="Search prompts and ids" value={given} onChange={setSearch} />
        </div>
        <Loaded from={list}>
          {(rows) => <Table label="Sessions" rows={rows} columns={COLUMNS} more={list.more} empty={empty} />}
        </Loaded>
      </div>
    </Page>
  );
}
