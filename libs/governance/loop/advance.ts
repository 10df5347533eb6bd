import { changedSince } from '#core/projects/conditions';
import { BudgetError, PawlError } from '#core/errors';
import { isCutOff } from '#core/gate/summary';
import type { Wait } from '#core/projects/loop';
import type { Experiment, LoopRun, Modification } from '#store/rows';
import { refuseIfOverdrawn } from '../budgets.js';
import type { ProjectTransaction } from '../transaction.js';
import { tasksOfSplit } from '../experiments/tasks.js';
import { validate } from '../experiments/validate.js';
import { freeze } from '../freeze.js';
import { rollBack } from '../generation-service.js';
import { liveHarness } from '../live-harness.js';
import { awaitsApproval, evidenceFault } from '../modifications/evidence.js';
import { move } from '../modifications/move.js';
import { sessionsToLearnFrom } from '../proposer/brief.js';
import { noteScreening } from '../proposer/predictions.js';
import { startBatch } from '../trials/batch-service.js';
import { actOn, waitsForOperator } from './activation.js';
import { failsScreen, monitor, screen } from './experiments.js';
import { testForDrift } from './drift.js';
import { type Entrant, gainOf, race, rivalsOf } from './race.js';
import { replayLiveHarness, type SearchStep, searchOf, searchStep, standings } from './search.js';
import { type Decided, endLoop, noteDecision } from './ending.js';

/**
 * Takes a run of the loop as far as it can go without waiting, and returns what it then waits on.
 * All of it is one transaction, and all that it knows is in rows, so it is safe to repeat after any crash.
 */
export function advanceLoop(tx: ProjectTransaction, run: LoopRun): Promise<Wait | null> {
  return new LoopAdvancer(tx, run).advance();
}

class LoopAdvancer {
  private end: { status: 'finished' | 'failed'; freezes?: string } | undefined;

  constructor(
    private readonly tx: ProjectTransaction,
    private readonly run: LoopRun,
  ) {}

  async advance(): Promise<Wait | null> {
    const { tx, run } = this;
    const { progress } = run;
    const before = JSON.stringify(progress);
    while (!this.end && !(progress.waitingOn && (await this.isRunning(progress.waitingOn)))) {
      const waited = progress.waitingOn;
      progress.waitingOn = null;
      try {
        await this.atomically(() => (waited ? this.conclude(waited) : this.startNext()));
      } catch (error) {
        if (!(error instanceof PawlError)) throw error;
        await this.stop(error.message, error instanceof BudgetError);
      }
    }
    if (this.end) {
      await endLoop(tx, run, this.end.status);
      if (this.end.freezes) await freeze(tx, this.end.freezes);
    } else if (JSON.stringify(progress) !== before) {
      await tx.tables.loops.update(run.id, { progress });
      await tx.notify('loop', run.id);
    }
    return progress.waitingOn;
  }

  /** A step that throws halfway leaves nothing behind, in the rows or in the run's progress. */
  private async atomically(step: () => Promise<void>): Promise<void> {
    const before = structuredClone(this.run.progress);
    try {
      await this.tx.step(step);
    } catch (error) {
      Object.assign(this.run.progress, before);
      throw error;
    }
  }

  private async isRunning({ step, id }: Wait): Promise<boolean> {
    const { sessions, batches, experiments } = this.tx.tables;
    const row = await (step === 'propose'
      ? sessions.get(id)
      : step === 'observe' || step === 'replay'
        ? batches.get(id)
        : experiments.get(id));
    return row.endedAt === null;
  }

  /** One activation is checked before the next is tried, so that a regression is pinned on the right one. */
  private async startNext(): Promise<void> {
    const { tx, run } = this;
    const { progress } = run;
    const check = run.applies ? await monitor(tx, run.concurrency) : null;
    if (check && (check.status === 'running' || check.reading.verdict === 'regressed'))
      return this.wait('monitor', check);
    const drift = run.applies ? await testForDrift(tx, run.concurrency) : null;
    if (drift) return this.wait('drift', drift);

    const triesLeft = tx.project.conditions.policy.loop.candidates - progress.tried.length;
    const mayTry = triesLeft > 0;
    const step = mayTry ? await searchStep(tx, run) : undefined;
    if (step) return this.search(step);
    const open = (await tx.tables.modifications.open(tx.project.id)).filter(
      ({ id }) => !progress.decisions.some(({ modificationId }) => modificationId === id),
    );
    // Applying a change makes other evidence stale, so those that would wait for an operator are tried last.
    const putOff = run.applies && triesLeft > 1 ? open.filter(waitsForOperator) : [];
    for (const candidate of open)
      if (await this.take(candidate, mayTry && !putOff.includes(candidate))) return;
    if (putOff[0] && (await this.take(putOff[0], true))) return;
    if (mayTry && !progress.hasProposed) return this.observeOrPropose();
    if (progress.decisions.length === 0)
      await this.decide({ outcome: 'nothing_to_try', reason: 'The proposer found nothing new to try.' });
    this.end = { status: 'finished' };
  }

  private async observeOrPropose(): Promise<void> {
    const { tx, run } = this;
    const { tables, project } = tx;
    const { harness } = await liveHarness(tables, project);
    const replay = await replayLiveHarness(tx, run);
    if (replay) return this.wait('replay', replay);
    if (!run.progress.hasObserved) {
      run.progress.hasObserved = true;
      const hasTrain = (await tasksOfSplit(tables, project, 'train')).length > 0;
      if (hasTrain && (await sessionsToLearnFrom(tables, project, harness.digest)).train.length === 0) {
        return this.wait(
          'observe',
          await startBatch(tx, {
            purpose: 'solve',
            split: 'train',
            repeat: 1,
            concurrency: run.concurrency,
          }),
        );
      }
    }
    await this.propose();
  }

  private async propose(): Promise<void> {
    const { tables, project } = this.tx;
    this.run.progress.hasProposed = true;
    await refuseIfOverdrawn(tables, project);
    this.wait(
      'propose',
      await tables.sessions.queue(project.id, (await liveHarness(tables, project)).harness.digest),
    );
  }

  private async search(step: SearchStep): Promise<void> {
    if (step.next === 'replay') return this.wait('replay', step.batch);
    if (step.next === 'propose') {
      searchOf(this.run).round++;
      return this.propose();
    }
    const { best, losers } = await standings(this.tx, step);
    for (const { modification, reason } of losers) await this.screenOut(modification, reason);
    if (!best) return;
    this.run.progress.tried.push(best.id);
    await this.tryOut(best, false);
  }

  /** False if it needs trials and this run has tried its share. */
  private async take(candidate: Modification, mayTry: boolean): Promise<boolean> {
    const { tables, project } = this.tx;
    const evidence = candidate.experimentId ? await tables.experiments.get(candidate.experimentId) : null;
    if (awaitsApproval(candidate)) {
      await this.decide(
        { outcome: 'awaits_operator', reason: 'Trying it would run it, so it waits for approval.' },
        candidate,
      );
    } else if (
      evidence?.status === 'finished' &&
      evidence.reading.health.healthy &&
      !evidence.voidReason &&
      changedSince(evidence, project).length === 0
    ) {
      await this.judge(candidate, evidence);
    } else if (mayTry) {
      this.run.progress.tried.push(candidate.id);
      await this.tryOut(candidate, evidence === null);
    } else {
      return false;
    }
    return true;
  }

  private async tryOut(candidate: Modification, needsScreen: boolean): Promise<void> {
    const { tx, run } = this;
    try {
      await this.atomically(async () => {
        const screening = needsScreen ? await screen(tx, candidate, run.concurrency) : null;
        if (screening) return this.wait('screen', screening, candidate);
        this.wait('validate', await validate(tx, candidate, { concurrency: run.concurrency }), candidate);
      });
    } catch (error) {
      if (!(error instanceof PawlError) || error instanceof BudgetError) throw error;
      await this.decide({ outcome: 'dropped', reason: error.message }, candidate);
    }
  }

  private async conclude({ step, id, modificationId }: Wait): Promise<void> {
    const { tables } = this.tx;
    if (step === 'observe' || step === 'replay' || step === 'propose')
      return this.concludePreparation(step, id);
    const experiment = await tables.experiments.get(id);
    if (experiment.error) return this.stop(experiment.error, false);
    if (step === 'monitor' || step === 'drift' || !modificationId) return this.concludeMonitor(experiment);

    const candidate = await tables.modifications.get(modificationId);
    if (step === 'validate') return this.judge(candidate, experiment);
    if (experiment.status !== 'finished' || candidate.state !== 'proposed') {
      return this.decide(
        { outcome: 'undecided', reason: 'An operator stepped in while it was screened.' },
        candidate,
        experiment,
      );
    }
    await this.noteScreen({ modification: candidate, screening: experiment });
    const rivals = await rivalsOf(this.tx, candidate);
    if (rivals.length > 0) return this.concludeRace(rivals);
    if (!failsScreen(experiment)) return this.tryOut(candidate, false);
    await this.screenOut(
      candidate,
      `It looked worse on the train split. ${experiment.reading.summary}`,
      experiment,
    );
  }

  private async noteScreen({ modification, screening: { reading, design } }: Entrant): Promise<void> {
    const { baseline: before, candidate: after } = reading.metrics[design.primary] ?? {};
    if (before !== undefined && after !== undefined)
      await noteScreening(this.tx, modification, { on: 'train', before, after });
  }

  private async concludeRace(rivals: readonly Modification[]): Promise<void> {
    const state = await race(this.tx, rivals, this.run.concurrency);
    if ('waitingFor' in state)
      return this.wait('screen', state.waitingFor.screening, state.waitingFor.modification);
    const [best] = state.ranking.filter((entrant) => gainOf(entrant) > 0);
    const reason = best
      ? 'Another wording did at least as well on the train split.'
      : 'It did not help on the train split.';
    for (const entrant of state.ranking)
      if (entrant !== best) await this.screenOut(entrant.modification, reason, entrant.screening);
    if (best) await this.tryOut(best.modification, false);
  }

  private async screenOut(modification: Modification, reason: string, screening?: Experiment): Promise<void> {
    await move(this.tx, modification, 'reject', { reason, detail: { experimentId: screening?.id } });
    await this.decide({ outcome: 'screened_out', reason }, modification, screening);
  }

  private async concludePreparation(step: 'observe' | 'replay' | 'propose', id: string): Promise<void> {
    const { batches, sessions } = this.tx.tables;
    const row = await (step === 'propose' ? sessions.get(id) : batches.get(id));
    if (row.status !== 'finished')
      return this.stop(row.error ?? `The step \`${step}\` was cancelled.`, false);
    if (step !== 'observe')
      searchOf(this.run).usd += ('spend' in row ? row.spend : row.totals).usage?.costUsd ?? 0;
    const dropped = 'result' in row && row.result && 'dropped' in row.result ? row.result.dropped : [];
    for (const { description, reason } of dropped)
      await this.decide({ outcome: 'dropped', description, reason });
  }

  private async concludeMonitor(experiment: Experiment): Promise<void> {
    const { tx } = this;
    const { verdict, summary, health } = experiment.reading;
    if (experiment.status !== 'finished' || !health.healthy || isCutOff(experiment.reading))
      return this.stop(`The monitor did not finish its check. ${summary}`, false);
    const watched = experiment.modificationId
      ? await tx.tables.modifications.get(experiment.modificationId)
      : undefined;
    if (verdict !== 'regressed')
      return this.decide({ outcome: 'kept', reason: summary }, watched, experiment);

    if (!watched) {
      // No one change is to blame, so the operator chooses how far to go back.
      const loss = `${experiment.description} have together cost success. ${summary}`;
      await this.decide({ outcome: 'stopped', reason: loss }, undefined, experiment);
      this.end = { status: 'finished', freezes: loss };
      return;
    }
    const reason = `Generation ${experiment.generation} regressed on the probe split. ${summary}`;
    // An operator who has changed the harness meanwhile is not overruled, but the loop still stops for them.
    const isLive = tx.project.generation === experiment.generation;
    if (isLive) await rollBack(tx, experiment.generation - 1, reason);
    await this.decide({ outcome: isLive ? 'rolled_back' : 'stopped', reason }, watched, experiment);
    this.end = { status: 'finished', freezes: reason };
  }

  private async judge(candidate: Modification, experiment: Experiment): Promise<void> {
    const { tx, run } = this;
    const { verdict, summary } = experiment.reading;
    const decide = (decided: Decided): Promise<void> => this.decide(decided, candidate, experiment);
    if (experiment.modificationId !== candidate.id) {
      return decide({
        outcome: 'dropped',
        reason: `It repeats modification ${experiment.modificationId}. ${summary}`,
      });
    }
    if (verdict === 'no_gain' || verdict === 'regressed')
      return decide({ outcome: 'refused', reason: summary });
    if (verdict === 'tradeoff' || verdict === 'no_harm')
      return decide({ outcome: 'awaits_operator', reason: summary });
    if (verdict !== 'improved')
      return decide({ outcome: 'undecided', reason: verdict ? summary : 'Its experiment was cancelled.' });
    const fault = await evidenceFault(tx.tables, tx.project, candidate);
    if (fault) return decide({ outcome: 'undecided', reason: fault });

    const decided = await actOn(tx, candidate, run.applies, experiment);
    await decide(decided);
    if (decided.outcome === 'stopped') this.end = { status: 'failed', freezes: decided.reason };
  }

  private wait(step: Wait['step'], { id }: { id: string }, candidate?: Modification): void {
    this.run.progress.waitingOn = { step, id, modificationId: candidate?.id };
  }

  private decide(decided: Decided, about?: Modification, evidence?: Experiment): Promise<void> {
    const subject = about && { modificationId: about.id, description: about.description };
    return noteDecision(this.tx, this.run, {
      ...decided,
      ...subject,
      experimentId: evidence?.id ?? null,
    });
  }

  private async stop(reason: string, freezes: boolean): Promise<void> {
    await this.decide({ outcome: 'stopped', reason });
    this.end = { status: 'failed', freezes: freezes ? reason : undefined };
  }
}
