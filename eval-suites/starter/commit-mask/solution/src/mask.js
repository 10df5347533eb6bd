export function maskCard(digits) {
  return digits.slice(-4).padStart(digits.length, '*');
}
