export function clamp(value, low, high) {
  return Math.min(value, high);
}
