import type { Wait } from '#core/projects/loop';
import type { Experiment, LoopRun, Modification } from '#store/rows';
import type { ProjectTransaction } from '../transaction.js';
import { type Decided, noteDecision } from './ending.js';

/** A run of the loop, within the transaction that advances it. Each step ends by waiting, deciding or stopping. */
export class Loop {
  /** Set once the run is over. `freezes` is the reason to freeze the project. */
  end: { status: 'finished' | 'failed'; freezes?: string } | undefined;

  constructor(
    readonly tx: ProjectTransaction,
    readonly run: LoopRun,
  ) {}

  /** A step that throws halfway leaves nothing behind, in the rows or in the run's progress. */
  async atomically(step: () => Promise<void>): Promise<void> {
    const before = structuredClone(this.run.progress);
    try {
      await this.tx.step(step);
    } catch (error) {
      Object.assign(this.run.progress, before);
      throw error;
    }
  }

  wait(step: Wait['step'], { id }: { id: string }, candidate?: Modification): void {
    this.run.progress.waitingOn = { step, id, modificationId: candidate?.id };
  }

  decide(decided: Decided, about?: Modification, evidence?: Experiment): Promise<void> {
    const subject = about && { modificationId: about.id, description: about.description };
    return noteDecision(this.tx, this.run, {
      ...decided,
      ...subject,
      experimentId: evidence?.id ?? null,
    });
  }

  async stop(reason: string, freezes: boolean): Promise<void> {
    await this.decide({ outcome: 'stopped', reason });
    this.end = { status: 'failed', freezes: freezes ? reason : undefined };
  }
}
