import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useMayPropose } from '../data/project.js';
import { useList } from '../data/read.js';
import { useUrlChoice } from '../data/url.js';
import { Badge, State } from '../ui/badge.js';
import { Command } from '../ui/command.js';
import { Segments, Select } from '../ui/filters.js';
import { ItemLink, SectionLink } from '../ui/links.js';
import { Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { Time, words } from '../ui/text.js';
import { Frontier } from './frontier.js';
import { LAYERS } from './queries.js';

const STATES = {
  proposed: 'Proposed',
  validated: 'Validated',
  active: 'Active',
  rejected: 'Rejected',
  retired: 'Retired',
};

const COLUMNS: Column<Schemas['Modification']>[] = [
  {
    header: 'Modification',
    look: 'main',
    cell: ({ id, description, kind, source }) => (
      <>
        <ItemLink to="modifications" id={id} className="clipped">
          {description}
        </ItemLink>
        <small>
          {words(kind)}
          {source && ` · answers ${words(source.signal).toLowerCase()}`}
        </small>
      </>
    ),
  },
  { header: 'Layer', cell: ({ layer }) => layer },
  {
    header: 'State',
    cell: ({ state, awaitsApproval }) =>
      awaitsApproval ? <Badge tone="warn">Needs approval</Badge> : <State is={state} />,
  },
  { header: 'By', look: 'minor', cell: ({ proposedBy }) => proposedBy },
  { header: 'Proposed', look: 'number minor', cell: ({ createdAt }) => <Time at={createdAt} /> },
];

export function Modifications(): ReactNode {
  const [state, setState] = useUrlChoice('state', STATES);
  const [layer, setLayer] = useUrlChoice('layer', LAYERS);
  const list = useList({ key: ['modifications', state, layer], watch: ['modification'] }, (path, page) =>
    ok(api.GET('/projects/{name}/modifications', { params: { path, query: { state, layer, ...page } } })),
  );
  const empty =
    state || layer ? (
      <Empty title="None matches">Choose another state or layer.</Empty>
    ) : (
      <Empty title="No modification yet">
        Propose one here, or let <Command>propose</Command> draw some from the friction in your sessions.
      </Empty>
    );
  return (
    <Page
      title="Modifications"
      facts="Each is one typed change to the harness."
      actions={
        useMayPropose() && (
          <SectionLink to="modifications/new" className="button primary">
            Propose a modification
          </SectionLink>
        )
      }
    >
      <div className="card">
        <div className="card-head spread">
          <Segments label="State" any="All" options={STATES} value={state} onChange={setState} />
          <Select label="Layer" any="All" options={LAYERS} value={layer} onChange={setLayer} />
        </div>
        <Loaded from={list}>
          {(rows) => (
            <Table
              stacks
              label="Modifications"
              rows={rows}
              columns={COLUMNS}
              more={list.more}
              empty={empty}
            />
          )}
        </Loaded>
      </div>
      <Frontier />
    </Page>
  );
}
