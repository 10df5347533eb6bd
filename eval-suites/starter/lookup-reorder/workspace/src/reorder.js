export function shortfall(inStock, minimum) {
  return Math.max(0, minimum - inStock);
}
