export function toRgb(code) {
  const digits = code.slice(1);
  return digits.match(/../g).map((pair) => parseInt(pair, 16));
}
