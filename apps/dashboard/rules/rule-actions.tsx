import type { ReactNode } from 'react';
import { ok } from '#api/client/client';
import { api } from '../data/api.js';
import { BudgetField } from '../experiments/budget-field.js';
import type { Experiment } from '../experiments/labels.js';
import { Action } from '../ui/action.js';
import { Field } from '../ui/form.js';
import { useOpenItem } from '../ui/links.js';

export function TestRules({
  label,
  maxTrials,
  earlier,
}: {
  label: string;
  maxTrials?: number;
  earlier?: Experiment;
}): ReactNode {
  const open = useOpenItem('rules');
  return (
    <Action
      label={label}
      title="Test every rule at once"
      readsCheckout
      look="primary"
      run={(path, fields) =>
        ok(
          api.POST('/projects/{name}/rules/tests', {
            params: { path },
            body: {
              maxTrials: fields.maxTrials ? Number(fields.maxTrials) : undefined,
              maxUsd: fields.maxUsd ? Number(fields.maxUsd) : undefined,
            },
          }),
        ).then(open)
      }
    >
      <p>This runs the agent, which costs money. It goes on from any earlier test of the same rules.</p>
      <Field label="Limit of trials" hint="120 unless you give one. Most findings come within 60.">
        <input name="maxTrials" type="number" min={2} max={100_000} defaultValue={maxTrials} />
      </Field>
      <BudgetField earlier={earlier} />
    </Action>
  );
}

export function Prune(): ReactNode {
  const open = useOpenItem('modifications');
  return (
    <Action
      label="Prune"
      title="Propose the instructions without the rules that are not needed"
      run={async (path) => {
        const { modification } = await ok(
          api.POST('/projects/{name}/rules/prunings', { params: { path }, body: {} }),
        );
        if (modification) await open(modification);
      }}
    >
      <p>This only files a modification. You can then read its diff, and validate that it does no harm.</p>
    </Action>
  );
}
