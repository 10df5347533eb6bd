export const CHARACTERS_PER_TOKEN = 4;

export function countTokens(text: string): number {
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN);
}

const MAX_DELTAS = 8;

/** Splits a text as a stream would deliver it, never inside a surrogate pair. */
export function deltasOf(text: string): string[] {
  const size = Math.max(12, Math.ceil(text.length / MAX_DELTAS));
  return text.match(new RegExp(`.{1,${size}}`, 'gsu')) ?? [];
}
