import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { formatCount } from '#core/format';
import { INCIDENT_LABELS } from '#core/sentences/incident';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Badge } from '../ui/badge.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';

const SHOWN = 8;
const LINKED = 4;

/** Nothing where no mistake is known, or the reader may not see them. */
export function Mistakes(): ReactNode {
  const { data } = useRead({ key: ['mistakes'], watch: ['session'] }, (path) =>
    ok(api.GET('/projects/{name}/mistakes', { params: { path, query: { limit: SHOWN } } })),
  );
  if (!data?.items.length) return null;
  return (
    <Card
      title="Mistakes"
      note={`In the latest ${formatCount(data.sessions, 'session')}. Those that recur come first, then the dearest.`}
    >
      <ul className="rows">
        {data.items.map(({ what, signals, count, sessions, tokens, rule, examples }, at) => (
          <li key={at}>
            <div className="grow">
              <p className="clipped mistake">{what}</p>
              {rule && (
                <p className="muted small clipped">
                  Breaks <q>{rule.text}</q>
                </p>
              )}
              <p className="cluster small">
                {signals.map((signal) => (
                  <Badge key={signal} tone="warn">
                    {INCIDENT_LABELS[signal]}
                  </Badge>
                ))}
                <span className="muted">
                  {formatCount(count, 'time')} in {formatCount(sessions, 'session')}
                  {tokens > 0 && `, ${formatCount(tokens, 'token')}`}
                </span>
                {examples.slice(0, LINKED).map(({ sessionId, event }, place) => (
                  <ItemLink
                    key={place}
                    to="sessions"
                    id={sessionId}
                    search={{ 'event-session': String(event) }}
                  >
                    {examples.length > 1 ? `Case ${place + 1}` : 'See it'}
                  </ItemLink>
                ))}
              </p>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
