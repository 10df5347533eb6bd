export function toQuery(params) {
  const pairs = Object.entries(params).map(([key, value]) => `${key}=${value}`);
  return pairs.join('&');
}
