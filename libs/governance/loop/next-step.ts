import { changedSince } from '#core/projects/conditions';
import type { Modification } from '#store/rows';
import { refuseIfOverdrawn } from '../budgets.js';
import { tasksOfSplit } from '../experiments/tasks.js';
import { liveHarness } from '../live-harness.js';
import { awaitsApproval } from '../modifications/evidence.js';
import { sessionsToLearnFrom } from '../proposer/brief.js';
import { startBatch } from '../trials/batch-service.js';
import { waitsForOperator } from './activation.js';
import { judge, screenOut, tryOut } from './candidates.js';
import { testForDrift } from './drift.js';
import { monitor } from './experiments.js';
import type { Loop } from './loop.js';
import { replayLiveHarness, type SearchStep, searchOf, searchStep, standings } from './search.js';

/** One activation is checked before the next is tried, so that a regression is pinned on the right one. */
export async function startNext(loop: Loop): Promise<void> {
  const { tx, run } = loop;
  const { progress } = run;
  const check = run.applies ? await monitor(tx, run.concurrency) : null;
  if (check && (check.status === 'running' || check.reading.verdict === 'regressed'))
    return loop.wait('monitor', check);
  const drift = run.applies ? await testForDrift(tx, run.concurrency) : null;
  if (drift) return loop.wait('drift', drift);

  const triesLeft = tx.project.conditions.policy.loop.candidates - progress.tried.length;
  const mayTry = triesLeft > 0;
  const step = mayTry ? await searchStep(tx, run) : undefined;
  if (step) return search(loop, step);
  const open = (await tx.tables.modifications.open(tx.project.id)).filter(
    ({ id }) => !progress.decisions.some(({ modificationId }) => modificationId === id),
  );
  // Applying a change makes other evidence stale, so those that would wait for an operator are tried last.
  const putOff = run.applies && triesLeft > 1 ? open.filter(waitsForOperator) : [];
  for (const candidate of open)
    if (await take(loop, candidate, mayTry && !putOff.includes(candidate))) return;
  if (putOff[0] && (await take(loop, putOff[0], true))) return;
  if (mayTry && !progress.hasProposed) return observeOrPropose(loop);
  if (progress.decisions.length === 0)
    await loop.decide({ outcome: 'nothing_to_try', reason: 'The proposer found nothing new to try.' });
  loop.end = { status: 'finished' };
}

async function observeOrPropose(loop: Loop): Promise<void> {
  const { tx, run } = loop;
  const { tables, project } = tx;
  const { harness } = await liveHarness(tables, project);
  const replay = await replayLiveHarness(tx, run);
  if (replay) return loop.wait('replay', replay);
  if (!run.progress.hasObserved) {
    run.progress.hasObserved = true;
    const hasTrain = (await tasksOfSplit(tables, project, 'train')).length > 0;
    if (hasTrain && (await sessionsToLearnFrom(tables, project, harness.digest)).train.length === 0) {
      return loop.wait(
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
  await propose(loop);
}

async function propose(loop: Loop): Promise<void> {
  const { tables, project } = loop.tx;
  loop.run.progress.hasProposed = true;
  await refuseIfOverdrawn(tables, project);
  loop.wait(
    'propose',
    await tables.sessions.queue(project.id, (await liveHarness(tables, project)).harness.digest),
  );
}

async function search(loop: Loop, step: SearchStep): Promise<void> {
  if (step.next === 'replay') return loop.wait('replay', step.batch);
  if (step.next === 'propose') {
    searchOf(loop.run).round++;
    return propose(loop);
  }
  const { best, losers } = await standings(loop.tx, step);
  for (const { modification, reason } of losers) await screenOut(loop, modification, reason);
  if (!best) return;
  loop.run.progress.tried.push(best.id);
  await tryOut(loop, best, false);
}

/** False if it needs trials and this run has tried its share. */
async function take(loop: Loop, candidate: Modification, mayTry: boolean): Promise<boolean> {
  const { tables, project } = loop.tx;
  const evidence = candidate.experimentId ? await tables.experiments.get(candidate.experimentId) : null;
  if (awaitsApproval(candidate)) {
    await loop.decide(
      { outcome: 'awaits_operator', reason: 'Trying it would run it, so it waits for approval.' },
      candidate,
    );
  } else if (
    evidence?.status === 'finished' &&
    evidence.reading.health.healthy &&
    !evidence.voidReason &&
    changedSince(evidence, project).length === 0
  ) {
    await judge(loop, candidate, evidence);
  } else if (mayTry) {
    loop.run.progress.tried.push(candidate.id);
    await tryOut(loop, candidate, evidence === null);
  } else {
    return false;
  }
  return true;
}
