import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { frictionCount } from '#core/sentences/incident';
import { Figure, Figures } from '../ui/page.js';
import { number, spendText } from '../ui/text.js';

export function SessionFigures({
  turns,
  toolCalls,
  toolErrors,
  usage,
  friction,
}: Schemas['Session']): ReactNode {
  return (
    <Figures dense>
      <Figure label="Turns">{turns ?? '—'}</Figure>
      <Figure label="Tool calls">{number(toolCalls)}</Figure>
      <Figure label="Tool errors">{number(toolErrors)}</Figure>
      <Figure label="Friction">{frictionCount(friction) ?? '—'}</Figure>
      <Figure label="Spent">{spendText(usage)}</Figure>
    </Figures>
  );
}
