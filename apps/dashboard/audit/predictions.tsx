import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { metricLabel } from '#core/format';
import { recordSentence, screeningText } from '#core/sentences/prediction';
import { State } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { type Column, Table } from '../ui/table.js';
import type { Report } from './report.js';

const COLUMNS: Column<Schemas['Prediction']>[] = [
  {
    header: 'Proposal',
    look: 'main',
    cell: ({ modificationId, description }) => (
      <ItemLink to="modifications" id={modificationId} className="clipped">
        {description}
      </ItemLink>
    ),
  },
  { header: 'Predicted', look: 'minor', cell: ({ metric }) => metricLabel(metric) },
  { header: 'Screen', cell: (prediction) => screeningText(prediction) || '—' },
  { header: 'Gate', cell: ({ verdict }) => (verdict ? <State is={verdict} /> : '—') },
];

export function Predictions({ proposer }: Report): ReactNode {
  if (proposer.predictions.length === 0) return null;
  return (
    <Card title="The proposer" note={recordSentence(proposer)}>
      <Table stacks label="Predictions" rows={proposer.predictions} columns={COLUMNS} empty={null} />
    </Card>
  );
}
