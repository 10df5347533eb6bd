export function isNewer(candidate, current) {
  return candidate > current;
}
