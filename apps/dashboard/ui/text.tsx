import { type ReactNode, useSyncExternalStore } from 'react';
import type { Schemas } from '#api/client/client';
import { formatCost, formatTokens } from '#core/format';

export const LIST = new Intl.ListFormat('en');
const NUMBER = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });
const MINUTE_MS = 60_000;

/** `no_gain` as "No gain". */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll('_', ' ');
}

export function number(value: number): string {
  return NUMBER.format(value);
}

export function compact(value: number): string {
  return COMPACT.format(value);
}

/** An unknown price is not zero, so the tokens stand in for it. */
export function spendText(usage: Schemas['Usage'] | null): string {
  if (!usage) return '—';
  return formatCost(usage) ?? formatTokens(usage);
}

export function spendNote(usage: Schemas['Usage'] | null): string {
  if (!usage) return 'no usage reported';
  return usage.costUsd === null ? 'price unknown' : formatTokens(usage);
}

export function dateText(at: string): string {
  return new Date(at).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
}

function everyMinute(listener: () => void): () => void {
  const timer = setInterval(listener, MINUTE_MS);
  return () => clearInterval(timer);
}

function relativeText(at: string): string {
  const minutes = Math.trunc((Date.parse(at) - Date.now()) / MINUTE_MS);
  if (minutes === 0) return 'just now';
  if (Math.abs(minutes) < 60) return RELATIVE.format(minutes, 'minute');
  if (Math.abs(minutes) < 48 * 60) return RELATIVE.format(Math.round(minutes / 60), 'hour');
  return RELATIVE.format(Math.round(minutes / (24 * 60)), 'day');
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={dateText(at)}>
      {useSyncExternalStore(everyMinute, () => relativeText(at))}
    </time>
  );
}
