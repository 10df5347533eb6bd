export function toRgb(code) {
  const digits = code.length === 4 ? code.slice(1).replace(/./g, '$&$&') : code.slice(1);
  return digits.match(/../g).map((pair) => parseInt(pair, 16));
}
