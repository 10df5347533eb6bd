export function shortfall(inStock, minimum) {
  return Math.max(0, minimum - inStock);
}

export function packsToOrder(inStock) {
  return Math.ceil(shortfall(inStock, 691) / 14);
}
