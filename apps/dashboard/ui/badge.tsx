import { type ReactNode, use } from 'react';
import { ConnectionContext } from '../data/live.js';
import { words } from './text.js';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';

const TONES: Partial<Record<string, Tone>> = {
  improved: 'good',
  no_harm: 'good',
  active: 'good',
  applied: 'good',
  kept: 'good',
  passed: 'good',
  fails_as_it_should: 'good',
  passes_too_early: 'bad',
  agent_error: 'bad',
  better: 'good',
  works: 'good',
  backfires: 'bad',
  regressed: 'bad',
  failed: 'bad',
  broken: 'bad',
  worse: 'bad',
  rolled_back: 'bad',
  tradeoff: 'warn',
  lost: 'warn',
  flaky: 'warn',
  nobody_passes: 'warn',
  ignored: 'warn',
  not_needed: 'info',
  held_for_audit: 'warn',
  awaits_operator: 'warn',
  validated: 'info',
  would_apply: 'info',
  running: 'info',
};

export function toneOf(state: string): Tone {
  return TONES[state] ?? (state.endsWith('_limit') ? 'warn' : 'plain');
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** A state, status, verdict or outcome, as the API names it. */
export function State({ is }: { is: string }): ReactNode {
  const isOffline = use(ConnectionContext).state === 'lost';
  if (is === 'running' && isOffline) return <Badge tone="plain">Was running</Badge>;
  return (
    <Badge tone={toneOf(is)}>
      {is === 'running' && <i className="pulse" />}
      {words(is)}
    </Badge>
  );
}

export function Simulated({ when }: { when: boolean | undefined }): ReactNode {
  if (!when) return null;
  return (
    <span className="badge simulated" title="From the simulator. It shows nothing about real models.">
      Simulated
    </span>
  );
}
