import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { GATE } from '#core/actor';
import { addCharges, type Charge, chargeOf, exceededUnit, NO_CHARGE } from '#core/budgets';
import { InfrastructureError } from '#core/errors';
import type { Bound, Meter, Reservation } from '#core/meter';
import type { Store } from '#store/store';
import { accountsOf, overdraft } from '../budgets.js';
import { Change } from '../change.js';
import { outwaitOutage } from './outage.js';
import type { Claim } from './work-service.js';

const WAIT_MS = 200;

/**
 * One session's meter. It spends only within a hold that the store has granted, and the holds and the
 * ledger together never pass a budget. While there is room a hold covers a few calls, to spare the store.
 */
export class SessionMeter implements Meter {
  private spent = NO_CHARGE;
  private held = NO_CHARGE;
  private readonly open = new Set<Charge>();
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly store: Store,
    private readonly claim: Claim,
  ) {}

  /** A call that was never settled, as when the session was cut short, counts at its bound. */
  get used(): Charge {
    return addCharges(this.spent, ...this.open);
  }

  reserve({ usd, tokens }: Bound, signal: AbortSignal): Promise<Reservation | null> {
    const call = { usd: usd ?? 0, tokens, seconds: 0 };
    const own = this.claim.conditions.policy.budgets.trial;
    return this.inTurn(async () => {
      for (; ; await sleep(WAIT_MS, undefined, { signal })) {
        if (exceededUnit(addCharges(this.spent, call), own)) return null;
        if (exceededUnit(addCharges(this.used, call), own)) continue;
        if (!this.covers(call)) await outwaitOutage(() => this.renewHold(call), { signal });
        if (this.covers(call)) return this.admit(call);
      }
    });
  }

  private covers(call: Charge): boolean {
    return !exceededUnit(addCharges(this.used, call), this.held);
  }

  private admit(call: Charge): Reservation {
    this.open.add(call);
    return {
      settle: (usage) => {
        if (this.open.delete(call)) this.spent = addCharges(this.spent, chargeOf(usage));
      },
    };
  }

  /** Where the call fits only once others have settled, the spare part is given back, so that waiters can't block each other. */
  private async renewHold(call: Charge): Promise<void> {
    const { sessionId, experimentId, project } = this.claim;
    const { spent, used } = this;
    // Until the store answers, it may already have taken the spare part back.
    this.held = used;
    this.held = await Change.run(this.store, project.id, GATE, async ({ tables, project: current }) => {
      if (!(await tables.sessions.lockHeld(sessionId, false)))
        throw new InfrastructureError('The lease was lost.');
      const others = (await tables.ledger.holds(project.id)).filter((hold) => hold.sessionId !== sessionId);
      const experiment = experimentId ? await tables.experiments.get(experimentId) : null;
      let wishes = [addCharges(used, call, call), addCharges(used, call)];
      for (const account of await accountsOf(tables, current, experiment)) {
        const sharers = others.filter(
          (hold) => account.scope === 'window' || hold.experimentId === experimentId,
        );
        const exhausted = overdraft(account, spent, call, ...sharers.map((hold) => hold.spent));
        if (exhausted) throw exhausted;
        wishes = wishes.filter((wish) => !overdraft(account, wish, ...sharers.map((hold) => hold.held)));
      }
      const held = wishes[0] ?? used;
      await tables.ledger.setHold(project.id, { sessionId, experimentId, held, spent });
      return held;
    });
  }
}
