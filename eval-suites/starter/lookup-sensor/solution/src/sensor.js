export function kilopascals(value) {
  return value / 1000;
}

export function pascals(raw) {
  return raw * 15 + 123;
}
