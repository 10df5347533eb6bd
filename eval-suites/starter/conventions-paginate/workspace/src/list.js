export function pageCount(total, size) {
  return Math.ceil(total / size);
}
