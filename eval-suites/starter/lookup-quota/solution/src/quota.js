const perMinute = new Map([['free', 10], ['plan-3781', 728]]);

export function isOverQuota(plan, requests) {
  return requests > (perMinute.get(plan) ?? Infinity);
}
