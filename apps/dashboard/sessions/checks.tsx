import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { useUrlParam } from '../data/url.js';
import { State } from '../ui/badge.js';
import { Card } from '../ui/page.js';
import { withCode } from '../ui/prose.js';

interface ResultsProps {
  results: Schemas['CheckResult'][];
  /** Of the transcript that the events are in. */
  name: string;
}

export function CheckResults({ results, name }: ResultsProps): ReactNode {
  const [, showEvent] = useUrlParam(`event-${name}`);
  return (
    <ul className="rows checks">
      {results.map(({ id, result, why, quotes = [], events, lines }, at) => (
        <li key={at}>
          <div className="grow">
            <strong>{id}</strong> <span>{withCode(why)}</span>
            {events.map((index) => (
              <button key={index} className="text-button" onClick={() => showEvent(String(index))}>
                Event {index}
              </button>
            ))}
            {quotes.map((quote, place) => (
              <p key={place} className="muted small">
                <q>{quote}</q>
              </p>
            ))}
            <p className="cluster small">
              {lines.map(({ path, line, text }, place) => (
                <code key={place} title={text}>
                  {line ? `${path}:${line}` : path}
                </code>
              ))}
            </p>
          </div>
          <State is={result} />
        </li>
      ))}
    </ul>
  );
}

/** On the checks in force now. Until those arrive, and for a reader who may not see them, as it was scored when it ended. */
export function SessionChecks({ id, checks }: Schemas['Session']): ReactNode {
  const { data } = useRead({ key: ['checks', id], watch: [`session:${id}`, 'project'] }, (path) =>
    ok(api.GET('/projects/{name}/sessions/{id}/checks', { params: { path: { ...path, id } } })),
  );
  const results = data?.items.length ? data.items : checks;
  if (results.length === 0) return null;
  return (
    <Card title="Checks">
      <CheckResults results={results} name="session" />
    </Card>
  );
}
