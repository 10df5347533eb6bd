import { formatCount, formatDelta, formatShare } from '../format.js';
import type { RuleEffect, RuleReading } from '../rules/findings.js';

// Words about a rule, for the terminal, the reports and the dashboard alike.

const LABEL_CHARS = 60;

type Effect = Omit<RuleEffect, 'interval'> | null;
type Counts = Record<'kept' | 'broken' | 'unknown', number>;

export function instructionsTitle(slot: string): string {
  return slot === 'system_prompt' ? 'Instructions' : slot.slice(slot.indexOf(':') + 1);
}

/** On one line, and with a short lead-in: "use `any`" reads the wrong way without "Never:". */
export function ruleLabel({ text, context }: { text: string; context: readonly string[] }): string {
  const above = context.at(-1) ?? '';
  const leadIn = above.endsWith(':') && above.length < LABEL_CHARS / 3 ? `${above} ` : '';
  const flat = (leadIn + text).replace(/\s+/g, ' ');
  return flat.length > LABEL_CHARS ? `${flat.slice(0, LABEL_CHARS - 1)}…` : flat;
}

export function findingText({
  finding,
  pinned,
  scoredPairs,
  appliedPairs,
}: Pick<RuleReading, 'finding' | 'scoredPairs' | 'appliedPairs'> & { pinned: boolean }): string {
  if (pinned) return 'pinned';
  if (finding === 'unclear' && appliedPairs === 0) return scoredPairs === 0 ? 'not scored' : 'never came up';
  return finding.replace('_', ' ');
}

/** How often real sessions kept each of a rule's checks, of those in which it came up. */
export function keptText({ records }: { records: readonly { counts: Counts }[] }): string {
  return records
    .map(({ counts: { kept, broken, unknown } }) => {
      if (kept + broken > 0) return `${formatShare(kept / (kept + broken))} (${kept} of ${kept + broken})`;
      return unknown > 0 ? 'unknown' : 'never came up';
    })
    .join(', ');
}

/** A free model's effect on cost is not worth a column. */
export function hasPrice(cost: Effect): boolean {
  return cost !== null && cost.with + cost.without > 0;
}

/** In brackets until it is shown, since among many rules some always seem to have an effect. */
export function sideEffectText(metric: 'objective_success' | 'cost_usd', effect: Effect): string {
  if (!effect) return '';
  const delta = formatDelta(metric, effect.with - effect.without);
  return effect.finding === 'undecided' ? `(${delta})` : `${delta}, ${effect.finding}`;
}

/** A rule with a scope is loaded only for some files, so its tokens do not count. */
export function sizeText(rules: readonly { tokens: number; scope?: unknown }[]): string {
  const tokens = rules.reduce((sum, rule) => sum + (rule.scope ? 0 : rule.tokens), 0);
  return `${formatCount(rules.length, 'rule')}, about ${formatCount(tokens, 'token')} in every request`;
}
