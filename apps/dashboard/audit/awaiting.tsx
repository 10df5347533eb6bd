import type { ReactNode } from 'react';
import type { Schemas } from '#api/client/client';
import { Approve, Veto } from '../modifications/decisions.js';
import { Badge } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { dateText } from '../ui/text.js';

export function AwaitingRow({
  modificationId: id,
  description,
  layer,
  waitsFor,
  appliesAt,
}: Schemas['Awaiting']): ReactNode {
  const [label, why] = {
    approval: ['Approval', 'It is not tried until you approve it.'],
    sign_off: ['Sign-off', "The audit's sign-off starts its veto period."],
    veto_period: [
      'Veto period',
      `Unless you veto it, the loop applies it after ${appliesAt && dateText(appliesAt)}.`,
    ],
    apply: ['Validated', 'It passed the gate, and waits to be applied.'],
    tradeoff: ['Tradeoff', 'It gains on one metric and loses on another. The call is yours.'],
  }[waitsFor];
  return (
    <li>
      <span className="row-tag">
        <Badge tone={waitsFor === 'apply' ? 'info' : 'warn'}>{label}</Badge>
      </span>
      <div className="grow">
        <ItemLink to="modifications" id={id} className="clipped">
          {description}
        </ItemLink>
        <small>
          Layer {layer}. {why}
        </small>
      </div>
      <div className="cluster">
        <Veto id={id} />
        {waitsFor === 'approval' ? (
          <Approve id={id} layer={layer} />
        ) : (
          <ItemLink to="modifications" id={id} className="button">
            Review
          </ItemLink>
        )}
      </div>
    </li>
  );
}

export function AnomalyRow({ message }: Schemas['Warning']): ReactNode {
  return (
    <li>
      <span className="row-tag">
        <Badge tone="bad">Anomaly</Badge>
      </span>
      <div className="grow">{message}</div>
    </li>
  );
}
