import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { sessionOutcome } from '#core/sentences/ending';
import { frictionCount } from '#core/sentences/incident';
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
import { kindOf, titleOf } from './labels.js';
import { Mistakes } from './mistakes.js';

const KINDS = { work: 'Asked', imported: 'Imported', proposer: 'Proposer' };

/** A chat has one row, with the figures of all its prompts and the status of the latest. */
const COLUMNS: Column<Schemas['Session']>[] = [
  {
    header: 'Session',
    look: 'main',
    cell: (session) => (
      <>
        <ItemLink to="sessions" id={session.id} className="clipped">
          {session.folded?.title || titleOf(session)}
        </ItemLink>
        <small>
          {session.folded ? `A chat of ${formatCount(session.folded.prompts, 'prompt')}` : kindOf(session)} ·{' '}
          <Time at={session.createdAt} /> <Simulated when={(session.folded ?? session).simulated} />
        </small>
      </>
    ),
  },
  { header: 'Status', cell: (session) => <State is={sessionOutcome(session)} /> },
  { header: 'Turns', look: 'number minor', cell: (session) => (session.folded ?? session).turns ?? '—' },
  {
    header: 'Tool errors',
    look: 'number minor',
    cell: (session) => number((session.folded ?? session).toolErrors),
  },
  {
    header: 'Friction',
    look: 'number',
    cell: ({ folded, friction }) => (folded ? folded.frictionCount : frictionCount(friction)) ?? '—',
  },
  { header: 'Spent', look: 'number minor', cell: (session) => spendText((session.folded ?? session).usage) },
];

export function Sessions(): ReactNode {
  const [kind, setKind] = useUrlChoice('kind', KINDS);
  const [given, setSearch] = useUrlParam('search');
  const search = given?.trim() || undefined;
  const list = useList({ key: ['sessions', kind, search], watch: ['session'] }, (path, page) =>
    ok(
      api.GET('/projects/{name}/sessions', {
        params: { path, query: { kind, search, fold: 'true', ...page } },
      }),
    ),
  );
  const empty =
    kind || search ? (
      <Empty title="None matches">
        Every word must be in a prompt. Search for fewer, or choose another kind.
      </Empty>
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
          {(rows) => (
            <Table stacks label="Sessions" rows={rows} columns={COLUMNS} more={list.more} empty={empty} />
          )}
        </Loaded>
      </div>
    </Page>
  );
}
