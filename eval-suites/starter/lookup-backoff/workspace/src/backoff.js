export function doubling(first, count) {
  return Array.from({ length: count }, (_, step) => first * 2 ** step);
}
