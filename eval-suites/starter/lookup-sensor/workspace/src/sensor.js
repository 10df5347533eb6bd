export function kilopascals(value) {
  return value / 1000;
}
