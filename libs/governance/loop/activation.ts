import { formatTime } from '#core/format';
import { advise } from '#core/remedies';
import { needsApproval } from '#core/harness/layers';
import type { Experiment, Modification } from '#store/rows';
import { vetoEndsAt } from '../audit/sign-off.js';
import { activationBudgets } from '../budget-use.js';
import type { ProjectTransaction } from '../transaction.js';
import { applyModification } from '../generation-service.js';
import type { Decided } from './ending.js';

const MIN_HOLDOUT = 10;

/** Why a proven gain is too narrow for the loop to apply without an operator. */
function whyTooNarrow({ design, reading }: Experiment): string | undefined {
  if (design.taskIds.length < MIN_HOLDOUT) return `The holdout has fewer than ${MIN_HOLDOUT} tasks`;
  const isOnOneTask = reading.health.warnings.some(({ code }) => code === 'single_task_gain');
  return isOnOneTask ? 'The gain rests on one task' : undefined;
}

export function waitsForOperator({ layer }: Modification): boolean {
  return layer === 'D' || needsApproval(layer);
}

/**
 * Does with a validated modification what its layer allows. This is the only way in which anything
 * activates without an operator. `stopped` means that a budget is used up, and the loop must freeze.
 */
export async function actOn(
  tx: ProjectTransaction,
  modification: Modification,
  applies: boolean,
  experiment: Experiment,
): Promise<Decided> {
  const { tables, project } = tx;
  const evidence = experiment.reading.summary;
  const narrowness = whyTooNarrow(experiment);
  if (narrowness)
    return {
      outcome: 'awaits_operator',
      reason: `${narrowness}, so only an operator applies it. ${evidence}`,
    };
  if (needsApproval(modification.layer)) {
    return {
      outcome: 'awaits_operator',
      reason: `Only an operator applies a change in layer ${modification.layer}. ${evidence}`,
    };
  }
  if (modification.layer === 'D') {
    const ends = await vetoEndsAt(tables, project, modification.id);
    if (!ends || ends > new Date()) {
      const wait = ends
        ? `It can be vetoed until ${formatTime(ends.toISOString())}.`
        : 'It waits for an audit to be signed off.';
      return { outcome: 'held_for_audit', reason: `${wait} ${evidence}` };
    }
  }
  if (!applies) return { outcome: 'would_apply', reason: evidence };
  const { perWindow, perAudit } = await activationBudgets(tables, project);
  if (perWindow.used >= perWindow.limit) {
    return {
      outcome: 'stopped',
      reason: `The window's budget of activations, ${perWindow.limit}, is used up. Raise policy.budgets.activationsPerWindow, or wait.`,
    };
  }
  if (perAudit.used >= perAudit.limit) {
    return {
      outcome: 'stopped',
      reason: `The budget of activations between audits, ${perAudit.limit}, is used up. ${advise('sign_off')}`,
    };
  }
  await applyModification(tx, modification, { override: false });
  return { outcome: 'applied', reason: evidence };
}
