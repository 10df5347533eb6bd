export function isNewer(candidate, current) {
  return candidate.localeCompare(current, 'en', { numeric: true }) > 0;
}
