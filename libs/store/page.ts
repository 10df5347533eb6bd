export interface PageRequest {
  limit: number;
  /** The `next` of the page before. */
  cursor?: number;
}

export interface Page<Item> {
  items: Item[];
  next: number | null;
}

/** Newest first, by a key that only rises, so that rows added meanwhile shift nothing. */
export function before({ cursor }: PageRequest): { lt: number } | undefined {
  return cursor === undefined ? undefined : { lt: cursor };
}

/** From a query that took one row more than the limit. */
export function toPage<Row>(rows: Row[], { limit }: PageRequest, keyOf: (row: Row) => number): Page<Row> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next: rows.length > limit && last ? keyOf(last) : null };
}

export function mapPage<From, To>(page: Page<From>, map: (item: From) => To): Page<To> {
  return { items: page.items.map(map), next: page.next };
}
