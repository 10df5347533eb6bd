export function parseHost(text) {
  return text.trim().toLowerCase();
}
