export function unpaidOrders(orders) {
  return orders.filter((order) => order.paid < order.total);
}

/** @deprecated Use unpaidOrders. */
export const getStuff = unpaidOrders;
