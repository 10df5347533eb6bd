import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { formatCount, formatRate } from '#core/format';
import { batchEnding } from '#core/sentences/batch';
import { usageCharged } from '#core/sentences/outcome';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { useItemId } from '../data/url.js';
import { Trials } from '../trials/trial-table.js';
import { Action } from '../ui/action.js';
import { Simulated, State, toneOf } from '../ui/badge.js';
import { Figure, Figures, Page } from '../ui/page.js';
import { Prose } from '../ui/prose.js';
import { Loaded, Notice } from '../ui/states.js';
import { number, spendNote, spendText, Time } from '../ui/text.js';
import { Holdup } from './holdup.js';
import { Outcomes, useOutcomes } from './outcomes.js';
import { batchTitle } from './queries.js';

type Batch = Schemas['Batch'];

export function BatchScreen(): ReactNode {
  const id = useItemId();
  const read = useRead({ key: ['batch', id], watch: [`batch:${id}`] }, (path) =>
    ok(api.GET('/projects/{name}/batches/{id}', { params: { path: { ...path, id } } })),
  );
  return (
    <Loaded from={read}>
      {(batch) => (
        <Page
          title={batchTitle(batch)}
          facts={
            <>
              <State is={batch.status} />
              <Simulated when={batch.simulated} />
              <span>{batch.concurrency} at once</span>
              <Time at={batch.createdAt} />
            </>
          }
          actions={batch.status === 'running' && <Cancel id={id} />}
        >
          {batch.status === 'running' && <Holdup />}
          <Ending {...batch} />
          {batch.purpose === 'replay' && (
            <Notice tone="info">
              These are replays. Their earlier steps were taken under another harness, so they screen a
              wording and admit nothing.
            </Notice>
          )}
          <div className="card">
            <Figures>
              <Figure label="Graded" note={`of ${number(batch.planned)} planned`}>
                {number(batch.trials)}
              </Figure>
              {batch.purpose === 'check' ? <SoundTasks {...batch} /> : <Results {...batch} />}
            </Figures>
          </div>
          <div className="columns top">
            <Outcomes batch={batch} />
            <Trials filter={{ batchId: batch.id }} />
          </div>
        </Page>
      )}
    </Loaded>
  );
}

function Ending(batch: Batch): ReactNode {
  const text = batchEnding(batch).join(' ');
  return (
    text && (
      <Notice tone={batch.status === 'finished' ? 'warn' : toneOf(batch.status)}>
        <Prose text={text} />
      </Notice>
    )
  );
}

function Results(batch: Batch): ReactNode {
  const { passed, trials } = batch;
  const usage = usageCharged(batch);
  return (
    <>
      <Figure
        label="Passed"
        note={trials > 0 && `${formatRate(passed / trials)} of ${number(trials)} graded`}
      >
        {trials > 0 ? number(passed) : '—'}
      </Figure>
      <Figure label="Spent" note={spendNote(usage)}>
        {spendText(usage)}
      </Figure>
    </>
  );
}

function SoundTasks({ id }: Batch): ReactNode {
  const tasks = useOutcomes(id).data?.tasks;
  return (
    <Figure label="Sound tasks" note={tasks && `of ${formatCount(tasks.length, 'task')}`}>
      {tasks ? number(tasks.filter(({ check }) => check?.finding === 'ok').length) : '—'}
    </Figure>
  );
}

function Cancel({ id }: { id: string }): ReactNode {
  return (
    <Action
      label="Cancel batch"
      title="Cancel this batch"
      look="danger"
      reason="required"
      run={(path, { reason }) =>
        ok(
          api.POST('/projects/{name}/batches/{id}/cancel', {
            params: { path: { ...path, id } },
            body: { reason },
          }),
        )
      }
    >
      <p>Running trials stop, and the rest never start. Results so far are kept.</p>
    </Action>
  );
}
