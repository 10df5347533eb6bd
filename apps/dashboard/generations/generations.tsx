import './generations.css';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount } from '#core/format';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useList } from '../data/read.js';
import { useUrlParam } from '../data/url.js';
import { Action } from '../ui/action.js';
import { Badge } from '../ui/badge.js';
import { Select } from '../ui/filters.js';
import { SectionLink } from '../ui/links.js';
import { Card, Page } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Time } from '../ui/text.js';
import { Comparison } from './comparison.js';
import { CAUSES } from './labels.js';

type Generation = Schemas['Generation'];

export function Generations(): ReactNode {
  const live = useProject().data?.generation ?? 1;
  const list = useList({ key: ['generations'], watch: ['project'] }, (path, query) =>
    ok(api.GET('/projects/{name}/generations', { params: { path, query } })),
  );
  const [[givenFrom, setFrom], [givenTo, setTo]] = [useUrlParam('from'), useUrlParam('to')];
  const to = Number(givenTo) || live;
  const from = Number(givenFrom) || Math.max(1, to - 1);
  const options = Object.fromEntries(
    Array.from({ length: live }, (_, at) => [at + 1, `Generation ${at + 1}`]),
  );
  return (
    <Page
      title="Generations"
      facts="Which harness was live, and when. Numbers only rise: a rollback makes a new generation."
    >
      <div className="columns timeline-layout">
        <Card title="Timeline">
          <Loaded from={list}>
            {(generations) => (
              <ol className="rows timeline">
                {generations.map((entry) => (
                  <Entry
                    key={entry.generation}
                    entry={entry}
                    live={generations[0] ?? entry}
                    isShown={entry.generation === to}
                  />
                ))}
              </ol>
            )}
          </Loaded>
          {list.more && (
            <button className="show-more" onClick={list.more}>
              Show earlier ones
            </button>
          )}
        </Card>
        <Card
          title="What changed"
          actions={
            <>
              <Select label="From" options={options} value={String(from)} onChange={setFrom} />
              <Select label="to" options={options} value={String(to)} onChange={setTo} />
            </>
          }
        >
          {live === 1 ? (
            <Empty title="This is the first generation">
              Applying a <SectionLink to="modifications">modification</SectionLink> makes the next.
            </Empty>
          ) : (
            <Comparison from={from} to={to} />
          )}
        </Card>
      </div>
    </Page>
  );
}

function Entry({
  entry,
  live,
  isShown,
}: {
  entry: Generation;
  live: Generation;
  isShown: boolean;
}): ReactNode {
  const { generation, cause, reason, actor, modificationIds, createdAt, digest } = entry;
  return (
    <li className={isShown ? 'shown' : undefined}>
      <div className="grow">
        <Link to="." search={{ to: String(generation) }} resetScroll={false}>
          Generation {generation}
        </Link>{' '}
        {entry === live && <Badge tone="good">Live</Badge>}
        {reason && <p className="clipped">{reason}</p>}
        <p className="muted small">
          {CAUSES[cause]} by {actor}, <Time at={createdAt} /> ·{' '}
          {formatCount(modificationIds.length, 'modification')}
        </p>
      </div>
      {digest !== live.digest && (
        <Action
          label="Roll back to this"
          title={`Roll back to generation ${generation}`}

          reason="required"
          run={(path, { reason: why = '' }) =>
            ok(api.POST('/projects/{name}/rollback', { params: { path }, body: { generation, reason: why } }))
          }
        >
          <p>
            Its harness becomes live again, as generation {live.generation + 1}. This is what will change:
          </p>
          <div className="card">
            <Comparison from={live.generation} to={generation} />
          </div>
        </Action>
      )}
    </li>
  );
}
