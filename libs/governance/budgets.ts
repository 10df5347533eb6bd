import { addCharges, type Charge, exceededUnit } from '#core/money/budgets';
import { DAY_MS } from '#core/duration';
import { BudgetError } from '#core/errors';
import { formatAmount } from '#core/format';
import { advise } from '#core/remedies';
import type { Experiment, Project } from '#store/rows';
import type { Tables } from '#store/store';

/** A budget that sessions share, and what the ledger has against it. */
export interface Account {
  scope: BudgetError['scope'];
  limit: Charge;
  charged: Charge;
  /** Whether its dollars were given with the comparison, so that raising the policy's would change nothing. */
  hasOwnUsd?: boolean;
}

export function windowStart({ conditions }: Project): Date {
  return new Date(Date.now() - conditions.policy.gate.windowDays * DAY_MS);
}

type Payer = Pick<Experiment, 'spend' | 'maxUsd'> | null;

/** The limits are those in force now, so lowering one takes effect on what is running. */
export async function accountsOf(tables: Tables, project: Project, experiment?: Payer): Promise<Account[]> {
  const charged = await tables.ledger.since(project.id, windowStart(project));
  const { window, validation } = project.conditions.policy.budgets;
  const accounts: Account[] = [{ scope: 'window', limit: window, charged }];
  if (experiment)
    accounts.push({
      scope: 'validation',
      limit: { ...validation, usd: experiment.maxUsd ?? validation.usd },
      charged: experiment.spend.charged,
      hasOwnUsd: experiment.maxUsd !== null,
    });
  return accounts;
}

/** The error for an account that can't take this much more, if it can't. */
export function overdraft(
  { scope, limit, charged, hasOwnUsd }: Account,
  ...more: Charge[]
): BudgetError | undefined {
  const unit = exceededUnit(addCharges(charged, ...more), limit);
  if (!unit) return undefined;
  const after = scope === 'window' ? ', or wait for older spend to leave the window' : '';
  const alternative = scope === 'validation' && unit === 'usd' ? ` ${advise('allow_more_usd')}` : '';
  const advice =
    hasOwnUsd && unit === 'usd'
      ? advise('raise_own_usd')
      : `Raise policy.budgets.${scope}.${unit} in pawl.yaml${after}.${alternative}`;
  return new BudgetError(
    scope,
    `The ${scope === 'validation' ? 'experiment' : scope}'s budget of ${formatAmount(unit, limit[unit])} is used up. ${advice}`,
  );
}

export async function findOverdraft(
  tables: Tables,
  project: Project,
  experiment?: Payer,
): Promise<BudgetError | undefined> {
  return (await accountsOf(tables, project, experiment)).map((account) => overdraft(account)).find(Boolean);
}

export async function refuseIfOverdrawn(tables: Tables, project: Project, experiment?: Payer): Promise<void> {
  const error = await findOverdraft(tables, project, experiment);
  if (error) throw error;
}
