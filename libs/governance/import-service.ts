import type { Store } from '#store/store';

export class ImportService {
  constructor(private readonly store: Store) {}
}
