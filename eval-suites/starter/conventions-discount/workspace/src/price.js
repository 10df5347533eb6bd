export function lineTotal(cents, quantity) {
  return cents * quantity;
}
