import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '#store/store';
import type { ProviderLoad } from '#store/tables/providers';

/** The limit rises by one in this time, and falls at most once: one burst of 429s is one signal. */
const STEP_SECONDS = 5;
const POLL_MS = 400;

/** Two addresses are two services, whatever protocol they speak. */
export function providerOf(agent: { kind: string; provider?: string; baseUrl?: string }): string | undefined {
  return agent.baseUrl ? new URL(agent.baseUrl).origin : agent.provider;
}

export function providerLimit({ backoff }: ProviderLoad, ceiling: number): number {
  if (!backoff) return ceiling;
  const recovered = backoff.concurrency + Math.floor(backoff.seconds / STEP_SECONDS);
  return Math.max(1, Math.min(ceiling, recovered));
}

/** Limits how many sessions use one provider at once, across all workers. Trials go in the order that they came. */
export class ProviderLine {
  private closed = false;

  constructor(
    private readonly store: Store,
    private readonly ceiling: number,
  ) {}

  /** For real work, which counts against the limit and never waits: somebody is watching. */
  join(provider: string, sessionId: string): Promise<void> {
    return this.store.providers.joinLine(provider, sessionId);
  }

  /** Resolves when it is the trial's turn, or to false if the line closes first. Outwaits the database too. */
  async wait(provider: string, sessionId: string, signal: AbortSignal): Promise<boolean> {
    let joined = false;
    const isMyTurn = async (): Promise<boolean> => {
      if (!joined) await this.join(provider, sessionId);
      joined = true;
      const [ahead] = await this.store.providers.loads(provider, sessionId);
      return ahead !== undefined && ahead.sessions < providerLimit(ahead, this.ceiling);
    };
    while (!this.closed) {
      if (await isMyTurn().catch(() => false)) return true;
      await sleep(POLL_MS, undefined, { signal });
    }
    return false;
  }

  /** After a 429, halves the number in use. Returns the new limit, unless it was only just lowered. */
  async backOff(provider: string): Promise<number | undefined> {
    const [load] = await this.store.providers.loads(provider);
    if (!load) return undefined;
    const limit = Math.max(1, Math.floor(Math.min(load.sessions, providerLimit(load, this.ceiling)) / 2));
    return (await this.store.providers.backOff(provider, limit, STEP_SECONDS)) ? limit : undefined;
  }

  close(): void {
    this.closed = true;
  }
}
