// Generated from spec/order.states by tools/generate.js. Do not edit.
export function next(state, event) {
  if (state === 'placed' && event === 'pay') return 'paid';
  if (state === 'placed' && event === 'cancel') return 'cancelled';
  if (state === 'paid' && event === 'ship') return 'shipped';
  if (state === 'paid' && event === 'cancel') return 'refunding';
  if (state === 'refunding' && event === 'refund') return 'cancelled';
  throw new Error(`Cannot ${event} when ${state}`);
}
