import { storable } from '#core/text';

/** The start and the end of a long text, with a note of the gap. A cut through a character is mended. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const half = Math.floor(maxChars / 2);
  return storable(
    `${text.slice(0, half)}\n[${text.length - 2 * half} characters left out]\n${text.slice(-half)}`,
  );
}
