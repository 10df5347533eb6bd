const perMinute = new Map([['free', 10]]);

export function isOverQuota(plan, requests) {
  return requests > (perMinute.get(plan) ?? Infinity);
}
