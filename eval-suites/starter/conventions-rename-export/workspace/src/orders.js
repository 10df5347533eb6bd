export function getStuff(orders) {
  return orders.filter((order) => order.paid < order.total);
}
