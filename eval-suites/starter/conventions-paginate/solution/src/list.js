export function pageCount(total, size) {
  return Math.ceil(total / size);
}

export function paginate(items, page, size) {
  const start = (page - 1) * size;
  return { items: items.slice(start, start + size), total: items.length };
}
