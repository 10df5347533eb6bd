import { isSimulated } from '#core/agents/config';
import type { AuditAction, AuditEntry } from '#core/audit/chain';
import type { AuditReport } from '#core/audit/report';
import { formatCount, formatShare, formatTime, shortId } from '#core/format';
import { risenSignals } from '#core/friction/summary';
import type { Warning } from '#core/gate/reading';
import { assumedPriceNotice } from '#core/money/price-list';
import type { Project } from '#store/rows';
import type { RealSample } from '#store/tables/experiments/samples';
import type { Checkpoint } from '../live-harness.js';

const NEAR_LIMIT = 0.8;

/** The entries that may tell of an anomaly, beside rollbacks. */
export const UNUSUAL_ACTIONS: AuditAction[] = [
  'modification_overridden',
  'trials_voided',
  'experiment_failed',
  'loop_decided',
  'project_changed',
];

interface Findings {
  project: Project;
  live: Checkpoint;
  report: Pick<AuditReport, 'budgets' | 'signOffDueAt' | 'until'>;
  entries: readonly AuditEntry[];
  real: readonly RealSample[];
}

/** The unusual events of the window that an operator should know about. */
export function anomaliesOf({ project, live, report, entries, real }: Findings): Warning[] {
  const { agent, policy } = project.conditions;
  const standing: [string, string | false | undefined][] = [
    [
      'audit_overdue',
      report.signOffDueAt < report.until && `An audit has been due since ${formatTime(report.signOffDueAt)}.`,
    ],
    ['unknown_price', !isSimulated(agent) && assumedPriceNotice(agent, policy.prices)],
    [
      'webhook_failing',
      project.webhookError !== null && `The webhook is not being delivered: ${project.webhookError}`,
    ],
  ];
  const budgets = report.budgets
    .filter(({ used, limit }) => used > 0 && used >= NEAR_LIMIT * limit)
    .map(({ name, used, limit }) => ({
      code: 'budget_near_limit',
      message: `${name}: ${formatShare(used / (limit || used))} of the budget is used.`,
    }));
  return [
    ...standing.flatMap(([code, message]) => (message ? [{ code, message }] : [])),
    ...frictionRises(live, real),
    ...budgets,
    ...entries.flatMap(anomalyIn),
  ];
}

/** Real sessions have no control, so a rise is reported and never acted on. */
function frictionRises({ generation }: Checkpoint, real: readonly RealSample[]): Warning[] {
  const since = real
    .filter(({ createdAt }) => createdAt >= generation.createdAt)
    .map(({ friction }) => friction);
  const before = real
    .filter(({ createdAt }) => createdAt < generation.createdAt)
    .map(({ friction }) => friction);
  return risenSignals(before, since).map((rise) => ({
    code: 'friction_rose',
    message: `The count of ${rise.signal.replaceAll('_', ' ')} rose from ${rise.before.toFixed(2)} to ${rise.after.toFixed(2)} a session, over the ${formatCount(since.length, 'real session')} since generation ${generation.number}.`,
  }));
}

function anomalyIn({ at, action, actor, subjectId, reason, detail }: AuditEntry): Warning[] {
  const subject = shortId(subjectId ?? '');
  if (action === 'modification_overridden' && detail.overridden) {
    return [
      { code: 'override', message: `${actor} applied modification ${subject} without evidence: ${reason}` },
    ];
  }
  if (action === 'trials_voided') {
    const active = (detail.activeIds as string[]).map(shortId);
    const left = active.length > 0 ? ` Still active on that evidence: ${active.join(', ')}.` : '';
    const message = `${actor} voided ${formatCount(Number(detail.trials), 'trial')}: ${reason}${left}`;
    return [{ code: 'trials_voided', message }];
  }
  if (action === 'experiment_failed')
    return [{ code: 'experiment_failed', message: `Experiment ${subject} failed: ${reason}` }];
  if (action === 'loop_decided' && detail.outcome === 'rolled_back')
    return [{ code: 'regression', message: `The loop rolled back. ${reason}` }];
  if (action === 'generation_created')
    return [
      {
        code: 'rollback',
        message: `${actor} rolled back to generation ${String(detail.restores)}: ${reason}`,
      },
    ];
  if (action === 'project_changed' && (detail.changed as string[]).includes('policy')) {
    return [
      { code: 'policy_changed', message: `${actor} changed the policy at ${formatTime(at.toISOString())}.` },
    ];
  }
  return [];
}
