import type { ReactNode } from 'react';
import { allPages, ok } from '#api/client/client';
import { api } from '../data/api.js';
import { useProject } from '../data/project.js';
import { useRead } from '../data/read.js';
import { Action } from '../ui/action.js';
import { ConcurrencyField, Field, type Fields, Options } from '../ui/form.js';
import { useOpenItem } from '../ui/links.js';
import { Loaded } from '../ui/states.js';

const GOALS = { gain: 'Is it better?', no_harm: 'Does it do no harm?' };

function effortOf({ concurrency, maxUsd }: Fields): { concurrency: number; maxUsd: number } {
  return { concurrency: Number(concurrency), maxUsd: Number(maxUsd) };
}

function EffortFields(): ReactNode {
  const usd = useProject().data?.policy.budgets.validation.usd;
  return (
    <div className="cluster fields">
      <Field label="Spend at most, in dollars">
        <input name="maxUsd" type="number" required min={0.01} step="any" defaultValue={usd} />
      </Field>
      <ConcurrencyField />
    </div>
  );
}

export function CompareWithNone(): ReactNode {
  const open = useOpenItem('experiments');
  return (
    <Action
      label="Compare with none"
      title="Is the harness worth having?"
      readsCheckout
      run={(path, fields) => {
        const body = {
          description: 'The live harness, against none',
          baseline: { harness: [] },
          candidate: {},
        };
        return ok(
          api.POST('/projects/{name}/experiments', {
            params: { path },
            body: { ...body, ...effortOf(fields) },
          }),
        ).then(open);
      }}
    >
      <p>The agent runs the holdout tasks with the live harness and with none. This activates nothing.</p>
      <EffortFields />
    </Action>
  );
}

export function CompareModel(): ReactNode {
  const open = useOpenItem('experiments');
  const agent = useProject().data?.agent;
  if (!agent || !('model' in agent)) return null;
  return (
    <Action
      label="Try a model"
      title="Try another model or effort"
      readsCheckout
      run={(path, { model, effort, goal, ...fields }) => {
        const description = [model !== agent.model && `Model ${model}`, effort && `Effort ${effort}`]
          .filter(Boolean)
          .join('; ');
        const body = {
          description: description || 'The same agent',
          candidate: { model, effort },
          goal: goal as keyof typeof GOALS,
        };
        return ok(
          api.POST('/projects/{name}/experiments', {
            params: { path },
            body: { ...body, ...effortOf(fields) },
          }),
        ).then(open);
      }}
    >
      <p>
        Both arms have the live harness, and the baseline is the project's own agent. This activates nothing.
      </p>
      <div className="cluster fields">
        <Field label="Model">
          <input name="model" required defaultValue={agent.model} autoComplete="off" />
        </Field>
        {agent.kind !== 'acp' && (
          <Field label="Reasoning effort">
            <select name="effort">
              <Options of={{ '': 'Unchanged', low: 'Low', medium: 'Medium', high: 'High' }} />
            </select>
          </Field>
        )}
      </div>
      <Field label="Question">
        <select name="goal">
          <Options of={GOALS} />
        </select>
      </Field>
      <EffortFields />
    </Action>
  );
}

function Entrants(): ReactNode {
  const read = useRead({ key: ['entrants'], watch: ['modification'] }, (path) =>
    allPages((page) =>
      ok(
        api.GET('/projects/{name}/modifications', {
          params: { path, query: { ...page, state: 'proposed' } },
        }),
      ),
    ),
  );
  return (
    <Loaded from={read}>
      {(proposed) => {
        const entrants = proposed.filter(({ awaitsApproval }) => !awaitsApproval);
        if (entrants.length < 2) return <p>A race needs two proposed modifications or more.</p>;
        return (
          <fieldset className="stack tight choices">
            <legend>Candidates</legend>
            {entrants.map(({ id, description }) => (
              <label key={id} className="cluster">
                <input type="checkbox" name={`entrant ${id}`} value={id} /> {description}
              </label>
            ))}
          </fieldset>
        );
      }}
    </Loaded>
  );
}

export function StartRace(): ReactNode {
  const open = useOpenItem('experiments');
  return (
    <Action
      label="Race"
      title="Race several modifications"
      readsCheckout
      run={async (path, fields) => {
        const modificationIds = Object.entries(fields).flatMap(([name, id = '']) =>
          name.startsWith('entrant ') ? id : [],
        );
        if (modificationIds.length < 2) throw new Error('Choose two candidates or more.');
        const body = { modificationIds, ...effortOf(fields) };
        const [first] = (await ok(api.POST('/projects/{name}/races', { params: { path }, body })))
          .experiments;
        if (first) await open(first);
      }}
    >
      <p>
        Each is tested against the live harness, and dropped once it is going nowhere. They share the budget
        and one error rate.
      </p>
      <Entrants />
      <EffortFields />
    </Action>
  );
}
