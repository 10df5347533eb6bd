export function unique(items) {
  return [...new Set(items)];
}

export function uniqueBy(items, keyOf) {
  const seen = new Set();
  return items.filter((item) => seen.size < seen.add(keyOf(item)).size);
}
