export function doubling(first, count) {
  return Array.from({ length: count }, (_, step) => first * 2 ** step);
}

export function partnerDelays() {
  return doubling(481, 3);
}
