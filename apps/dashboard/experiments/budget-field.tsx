import type { ReactNode } from 'react';
import { formatUsd } from '#core/format';
import { useProject } from '../data/project.js';
import { Field } from '../ui/form.js';
import type { Experiment } from './labels.js';

/** Left blank, the budget stays as it is. */
export function BudgetField({ earlier }: { earlier?: Experiment }): ReactNode {
  const usual = useProject().data?.policy.budgets.validation.usd ?? 0;
  const hint = earlier
    ? `It was ${formatUsd(earlier.maxUsd)}, and ${formatUsd(earlier.spentUsd)} is spent.`
    : `${formatUsd(usual)} unless you give one.`;
  return (
    <Field label="Budget, in dollars (optional)" hint={hint}>
      <input name="maxUsd" type="number" min={0.01} step="any" />
    </Field>
  );
}
