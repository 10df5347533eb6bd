import type { Client } from '../rows.js';

export class ImportTable {
  constructor(private readonly client: Client) {}
}
