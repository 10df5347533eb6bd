import { addToTotals, NO_TOTALS, type TraceEvent, type TraceTotals } from '#core/trace';
import type { Progress } from '#governance/work/work-service';
import type { TimedEvent } from '#store/tables/traces';

/** Stores a session's events in batches while it runs, so that it can be watched and a crash loses little. */
export class TraceWriter {
  totals: TraceTotals = NO_TOTALS;
  private readonly timed: TimedEvent[] = [];
  private saved = 0;
  private saving: Promise<void> | undefined;
  private readonly timer: NodeJS.Timeout;

  constructor(
    private readonly save: (progress: Progress) => Promise<void>,
    everyMs: number,
  ) {
    this.timer = setInterval(() => {
      if (this.saved < this.timed.length) this.saving ??= this.flush();
    }, everyMs);
  }

  get events(): TraceEvent[] {
    return this.timed.map(({ event }) => event);
  }

  readonly emit = (event: TraceEvent): void => {
    this.timed.push({ index: this.timed.length, at: new Date(), event });
    this.totals = addToTotals(this.totals, event);
  };

  /** What is left to store, which goes in with the session's end. */
  async close(): Promise<Progress> {
    clearInterval(this.timer);
    await this.saving;
    return this.unsaved();
  }

  private unsaved(): Progress {
    return { events: this.timed.slice(this.saved), totals: this.totals };
  }

  private async flush(): Promise<void> {
    const progress = this.unsaved();
    try {
      await this.save(progress);
      this.saved += progress.events.length;
    } catch {
      // They stay unsaved, and go with the next batch.
    }
    this.saving = undefined;
  }
}
