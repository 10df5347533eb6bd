import { LOOP } from '#core/projects/actor';
import type { BudgetUse } from '#core/audit/report';
import { addCharges, type Charge } from '#core/money/budgets';
import { formatCount } from '#core/format';
import { promptCharsOf } from '#core/friction/summary';
import type { Project } from '#store/rows';
import type { Tables } from '#store/store';
import { windowStart } from './budgets.js';
import { liveHarness } from './live-harness.js';

export async function activationBudgets(
  tables: Tables,
  project: Project,
): Promise<Record<'perWindow' | 'perAudit', BudgetUse>> {
  const { budgets, gate } = project.conditions.policy;
  const applied = { action: 'modification_applied', actor: LOOP.name } as const;
  const [signOff] = await tables.audit.withActions(project.id, ['audit_signed_off'], { limit: 1 });
  return {
    perWindow: {
      name: `Activations by the loop in ${formatCount(gate.windowDays, 'day')}`,
      unit: 'activations',
      used: await tables.audit.count(project.id, { ...applied, since: windowStart(project) }),
      limit: budgets.activationsPerWindow,
    },
    perAudit: {
      name: 'Activations by the loop since the last audit',
      unit: 'activations',
      used: await tables.audit.count(project.id, { ...applied, after: signOff?.number }),
      limit: budgets.activationsPerAudit,
    },
  };
}

/** With what running sessions have spent so far. */
export async function spentSince(
  tables: Tables,
  { id }: Project,
  start: Date,
): Promise<Charge & { hasUnknownCost: boolean }> {
  const underWay = (await tables.ledger.holds(id)).map(({ spent }) => spent);
  return {
    ...addCharges(await tables.ledger.since(id, start), ...underWay),
    hasUnknownCost: await tables.ledger.hasUnknownCost(id, start),
  };
}

export async function budgetUse(tables: Tables, project: Project): Promise<BudgetUse[]> {
  const { budgets, gate } = project.conditions.policy;
  const { hasUnknownCost, ...spent } = await spentSince(tables, project, windowStart(project));
  const names = { usd: 'Dollars', tokens: 'Tokens', seconds: "Agents' time" } as const;
  const { harness } = await liveHarness(tables, project);
  return [
    ...(['usd', 'tokens', 'seconds'] as const).map((unit) => ({
      name: `${names[unit]} in ${formatCount(gate.windowDays, 'day')}`,
      unit,
      used: spent[unit],
      limit: budgets.window[unit],
      ...(unit === 'usd' && { hasUnknownCost }),
    })),
    ...Object.values(await activationBudgets(tables, project)),
    { name: 'Prompt size', unit: 'characters', used: promptCharsOf(harness), limit: budgets.promptChars },
  ];
}
