export function maskCard(digits) {
  return digits.slice(0, 4).padEnd(digits.length, '*');
}
