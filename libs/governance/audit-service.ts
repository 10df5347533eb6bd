import { type AuditEntry, type ChainHead, findChainFault } from '#core/audit-chain';
import type { Page, PageRequest } from '#store/page';
import type { Project } from '#store/rows';
import type { Store } from '#store/store';

/** For what belongs to no project: tokens. */
export const SERVER_CHAIN = 'server';

export interface Verification {
  fault: string | null;
  head: ChainHead;
}

export class AuditService {
  constructor(private readonly store: Store) {}

  entries(project: Project, since: Date | undefined, page: PageRequest): Promise<Page<AuditEntry>> {
    return this.store.audit.list(project.id, since, page);
  }

  /** The project's chain, then the server's. */
  async verify(project: Project): Promise<Verification> {
    const own = await this.verifyChain(project.id);
    const { fault } = await this.verifyChain(SERVER_CHAIN);
    return { head: own.head, fault: own.fault ?? (fault && `In the server's log of tokens: ${fault}`) };
  }

  private async verifyChain(chain: string): Promise<Verification> {
    const { number, hash } = await this.store.audit.head(chain);
    const head = { number, hash };
    return { head, fault: await findChainFault(this.store.audit.readUpTo(chain, number), head) };
  }
}
