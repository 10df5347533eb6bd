import type { AgentConfig } from './agent-config.js';
import { compareText, digestOf } from './digest.js';
import type { Artifact, Payload } from './payloads/payload.js';

/** What an agent runs under, beside the base. The order follows from the content alone. */
export interface Harness {
  digest: string;
  artifacts: Artifact[];
}

/** An active modification, as far as composition cares. */
export interface Member {
  id: string;
  payload: Artifact;
}

export function composeHarness(artifacts: readonly Artifact[]): Harness {
  const sorted = artifacts.toSorted((a, b) => compareText(digestOf(a), digestOf(b)));
  return { digest: digestOf(sorted), artifacts: sorted };
}

/** The members after a change. One that the change removes or replaces is left out. */
export function withChange(members: readonly Member[], change: { id: string; payload: Payload }): Member[] {
  const { id, payload } = change;
  if (payload.kind === 'removal') return members.filter((member) => member.id !== payload.modification);
  return [...members, { id, payload }];
}

/** Reasons why this agent can't run under this harness. Any one refuses the change before a trial. */
export function harnessProblems(_harness: Harness, _agent: AgentConfig): string[] {
  return [];
}

/** The harness as Markdown for an outside agent's AGENTS.md. Empty for the bare base. */
export function instructionsOf(harness: Harness): string {
  return harness.artifacts.map(({ title, body }) => `## ${title}\n\n${body.trim()}\n`).join('\n');
}
