export function lineTotal(cents, quantity) {
  return cents * quantity;
}

export function applyDiscount(cents, percent) {
  return Math.floor((cents * (100 - percent)) / 100);
}
