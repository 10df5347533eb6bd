import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ok, type Schemas } from '#api/client/client';
import { loopEnding } from '#core/sentences/ending';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { Action } from '../ui/action.js';
import { Badge, Simulated, State } from '../ui/badge.js';
import { ConcurrencyField, Field, Options } from '../ui/form.js';
import { ItemLink } from '../ui/links.js';
import { Card } from '../ui/page.js';
import { Prose } from '../ui/prose.js';
import { Time } from '../ui/text.js';

type Loop = Schemas['LoopState'];

const MODES = { dry: 'Only report it (a dry run)', apply: 'Apply it, where the layer and the budgets allow' };
const STEPS = {
  monitor: 'checking an earlier activation',
  observe: 'running the train split',
  replay: 'replaying a mistake',
  propose: 'drawing up proposals',
  drift: 'checking recent changes together',
  screen: 'screening a candidate',
  validate: 'validating a candidate',
};

export function useLoop(): UseQueryResult<Loop> {
  return useRead({ key: ['loop'], watch: ['loop', 'project', 'session'] }, (path) =>
    ok(api.GET('/projects/{name}/loop', { params: { path } })),
  );
}

export function LoopControl({ frozen, latest }: Loop): ReactNode {
  if (latest?.status === 'running')
    return (
      <Action
        key="stop"
        label="Stop the loop"
        title="Stop this run of the loop"
        look="danger"
        reason="required"
        run={(path, { reason }) =>
          ok(api.POST('/projects/{name}/loop/stop', { params: { path }, body: { reason } }))
        }
      >
        <p>
          The run ends, and what it has applied stays. A schedule will start the next one; to prevent that,
          freeze.
        </p>
      </Action>
    );
  if (frozen) return null;
  return (
    <Action
      label="Run the loop"
      title="Run the loop once"
      readsCheckout
      look="primary"
      run={(path, { mode, concurrency }) =>
        ok(
          api.POST('/projects/{name}/loop/runs', {
            params: { path },
            body: { apply: mode === 'apply', concurrency: Number(concurrency) },
          }),
        )
      }
    >
      <p>It reads the friction, proposes changes and tests them. You pay for its trials, in a dry run too.</p>
      <Field label="When a change is found improved">
        <select name="mode">
          <Options of={MODES} />
        </select>
      </Field>
      <ConcurrencyField />
    </Action>
  );
}

export function LoopCard({ latest, nextRunAt, frozen }: Loop): ReactNode {
  const simulated = useProject().data?.simulated;
  const harness = useRead({ key: ['live harness'], watch: ['project'] }, (path) =>
    ok(api.GET('/projects/{name}/harness', { params: { path } })),
  ).data;
  const isUndone = ({
    outcome,
    modificationId,
  }: Pick<Schemas['Decision'], 'outcome' | 'modificationId'>): boolean =>
    (outcome === 'applied' || outcome === 'kept') &&
    modificationId !== null &&
    harness !== undefined &&
    !harness.modifications.some(({ id, partOfId }) => modificationId === id || modificationId === partOfId);
  const ending = latest && loopEnding(latest, frozen);
  const note = (
    <>
      {latest ? (
        <>
          {latest.applies ? 'Run' : 'Dry run'} started by {latest.startedBy} <Time at={latest.createdAt} />
          {latest.status === 'running' && latest.waitingOn && `, now ${STEPS[latest.waitingOn.step]}`}.
        </>
      ) : (
        'It has never run. A run proposes changes from the friction, and tests them.'
      )}
      {nextRunAt && (
        <>
          {' '}
          Next run: <Time at={nextRunAt} />.
        </>
      )}
    </>
  );
  return (
    <Card
      title="The loop"
      note={note}
      actions={
        latest && (
          <>
            <Simulated when={simulated} />
            <State is={latest.status} />
          </>
        )
      }
    >
      <ol className="rows">
        {latest?.decisions.map(({ outcome, description, reason, modificationId }, at) => (
          <li key={at}>
            <div className="grow">
              {modificationId ? (
                <ItemLink to="modifications" id={modificationId} className="clipped">
                  {description}
                </ItemLink>
              ) : (
                description
              )}
              <p className="muted small">
                <Prose text={reason} />
              </p>
            </div>
            {isUndone({ outcome, modificationId }) ? (
              <Badge tone="plain">No longer live</Badge>
            ) : (
              <State is={outcome} />
            )}
          </li>
        ))}
      </ol>
      {ending && <p className="footnote">{ending}</p>}
    </Card>
  );
}
