import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api } from '../data/api.js';
import { useRead } from '../data/read.js';
import { Action } from '../ui/action.js';
import { Badge, Simulated } from '../ui/badge.js';
import { ConcurrencyField } from '../ui/form.js';
import { ItemLink } from '../ui/links.js';
import { Loaded } from '../ui/states.js';

const RESULTS = {
  pass: <Badge tone="good">Better together</Badge>,
  fail: <Badge tone="bad">Not better together</Badge>,
  needs_more_data: <Badge tone="plain">Undecided</Badge>,
};

/** Whether the window's changes, taken together, beat the harness at its start. */
export function WindowGate({ since }: { since: string }): ReactNode {
  const read = useRead({ key: ['gate', since], watch: ['project', 'experiment'] }, (path) =>
    ok(api.GET('/projects/{name}/loop/gate', { params: { path, query: { since } } })),
  );
  return (
    <Loaded from={read}>
      {({ result, reasons, generations: { from, to }, experiment }) => (
        <ul className="rows">
          <li>
            {RESULTS[result]}
            <Simulated when={experiment?.simulated} />
            <p className="grow">
              Generation {to} against {from}. {reasons.join(' ')}
            </p>
            {experiment && (
              <ItemLink to="experiments" id={experiment.id} className="button">
                See the experiment
              </ItemLink>
            )}
            {result === 'needs_more_data' && experiment?.status !== 'running' && (
              <Action
                label="Test them together"
                title={`Test generation ${to} against ${from}`}
                readsCheckout
                run={(path, { concurrency }) =>
                  ok(
                    api.POST('/projects/{name}/loop/gate', {
                      params: { path },
                      body: { since, concurrency: Number(concurrency) },
                    }),
                  )
                }
              >
                <p>Fresh paired trials run on the holdout until there is a verdict. You pay for each.</p>
                <ConcurrencyField />
              </Action>
            )}
          </li>
        </ul>
      )}
    </Loaded>
  );
}
