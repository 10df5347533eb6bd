import { formatUsd } from '../format.js';

// What the terminal, Markdown and the dashboard must say alike of the audit.

interface Awaiting {
  waitsFor: 'approval' | 'validation' | 'sign_off' | 'veto_period' | 'apply' | 'tradeoff';
  appliesAt: string | null;
  isStale: boolean;
  isSimulated: boolean;
  isLoopScheduled: boolean;
}

export function spentText(usd: number, hasUnknownCost = false): string {
  if (!hasUnknownCost) return formatUsd(usd);
  return usd > 0 ? `at least ${formatUsd(usd)}` : 'unknown';
}

export function brokenLogText(fault: string): string {
  return `The log is broken. ${fault} What the audit shows may be false or incomplete.`;
}

/** The outcome of an entry that a rollback or a revert wrote. Its action alone would not say so. */
export function undoingIn({
  action,
  detail,
}: {
  action: string;
  detail: Record<string, unknown>;
}): string | undefined {
  if (detail.cause !== 'rollback' && detail.cause !== 'revert') return undefined;
  if (action === 'modification_restored') return `restored_by_${detail.cause}`;
  return detail.cause === 'rollback' ? 'rolled_back' : 'reverted';
}

export function whyAwaiting(
  { waitsFor, appliesAt, isStale, isSimulated, isLoopScheduled }: Awaiting,
  timeText: (time: string) => string,
): string {
  const after = appliesAt ? timeText(appliesAt) : '';
  const why = {
    approval: 'It is not tried until you approve it.',
    validation: isStale ? '' : 'It is approved, and has yet to be validated and applied.',
    sign_off: "The audit's sign-off starts its veto period.",
    veto_period: isLoopScheduled
      ? `Unless you veto it, the loop applies it after ${after}.`
      : `Unless you veto it, a run of the loop can apply it after ${after}. None is scheduled: start one then.`,
    apply: isSimulated
      ? 'It passed the gate on simulated trials, which are no reason to change a real agent.'
      : 'It passed the gate, and waits to be applied.',
    tradeoff: 'It gains on one metric and loses on another. The call is yours.',
  }[waitsFor];
  return isStale ? `${why} Its evidence no longer holds, so it must be validated again.`.trim() : why;
}
