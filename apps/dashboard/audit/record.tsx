import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { shortId } from '#core/format';
import { api, errorText } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { State } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Card, Figure } from '../ui/page.js';
import { Prose } from '../ui/prose.js';
import { Empty } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { number, Time } from '../ui/text.js';
import type { Report } from './report.js';

export function useVerification(): UseQueryResult<Schemas['Verification']> {
  return useRead({ key: ['verification'], watch: ['project', 'modification'], polled: true }, (path) =>
    ok(api.GET('/projects/{name}/audit/verification', { params: { path } })),
  );
}

export function Integrity(): ReactNode {
  const { data, error } = useVerification();
  if (error || !data)
    return (
      <Figure label="The log" note={error && errorText(error)}>
        {error ? 'Not checked' : 'Checking…'}
      </Figure>
    );
  return (
    <Figure
      label="The log"
      note={
        data.fault ??
        `${number(data.entries)} ${data.entries === 1 ? 'entry' : 'entries'}, head ${shortId(data.head)}`
      }
    >
      {data.intact ? 'Intact' : <span className="bad toned">Broken</span>}
    </Figure>
  );
}

const DECISIONS: Column<Report['decisions'][number]>[] = [
  {
    header: 'Decision',
    cell: ({ outcome, action }) => (
      <State is={outcome ?? action.replace(/^(modification|project|audit)_/, '')} />
    ),
  },
  {
    header: 'Of what, and why',
    look: 'main',
    cell: ({ description, modificationId, experimentId, reason }) => (
      <>
        {modificationId ? (
          <ItemLink to="modifications" id={modificationId} className="clipped">
            {description}
          </ItemLink>
        ) : (
          description
        )}
        <p className={description ? 'muted small' : undefined}>
          {reason && reason !== description && <Prose text={reason} />}{' '}
          {experimentId && (
            <ItemLink to="experiments" id={experimentId}>
              Evidence
            </ItemLink>
          )}
        </p>
      </>
    ),
  },
  { header: 'By', look: 'minor', cell: ({ actor }) => actor },
  { header: 'When', look: 'number minor', cell: ({ at }) => <Time at={at} /> },
];

export function Decisions({ decisions, hasMoreDecisions }: Report): ReactNode {
  const empty = (
    <Empty title="No decision in this window">Choose a longer one, or validate a modification.</Empty>
  );
  return (
    <Card
      title="Decisions"
      note={hasMoreDecisions && 'The latest only. The JSON export has the whole log of the window.'}
    >
      <Table stacks label="Decisions" rows={decisions} columns={DECISIONS} empty={empty} />
    </Card>
  );
}

const USES: Column<Report['artifacts'][number]>[] = [
  {
    header: 'Part',
    look: 'main',
    sortBy: ({ slot }) => slot,
    cell: ({ modificationId, slot }) => (
      <ItemLink to="modifications" id={modificationId}>
        {slot}
      </ItemLink>
    ),
  },
  ...(
    [
      ['Sessions', 'sessions', 'number minor'],
      ['Uses', 'uses', 'number'],
      ['Errors', 'errors', 'number'],
      ['Prompt characters', 'promptChars', 'number minor'],
    ] as const
  ).map(([header, field, look]): Column<Report['artifacts'][number]> => ({
    header,
    look,
    sortBy: (row) => row[field],
    cell: (row) => number(row[field]),
  })),
];

export function ArtifactUse({ artifacts }: Report): ReactNode {
  const empty = (
    <Empty title="The harness is the bare base">Each modification that you apply is listed here.</Empty>
  );
  return (
    <Card title="Use of the harness" note="A part that is never used still costs its place in the prompt.">
      <Table label="Use of the harness" rows={artifacts} columns={USES} empty={empty} />
    </Card>
  );
}

/** Flattens nested settings to dotted keys, as messages about pawl.yaml name them. */
function settingsOf(value: unknown, path: string[]): [string, string][] {
  if (value === null || typeof value !== 'object' || Array.isArray(value))
    return [
      [
        path.join('.'),
        typeof value === 'string'
          ? value
          : typeof value === 'number'
            ? value.toLocaleString('en', { maximumFractionDigits: 10 })
            : JSON.stringify(value),
      ],
    ];
  return Object.entries(value).flatMap(([key, inner]) => settingsOf(inner, [...path, key]));
}

export function Policy(): ReactNode {
  const { policy, agent } = useProject().data ?? {};
  return (
    <Card title="Policy in force" note="From pawl.yaml, with its defaults. No modification can change it.">
      <dl className="settings">
        {settingsOf({ agent, ...policy }, [])
          .toSorted(([a], [b]) => a.localeCompare(b))
          .map(([key, value]) => (
            <div key={key}>
              <dt>{key}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}
