export function totalScore(entries) {
  return entries.reduce((sum, { score }) => sum + score, 0);
}
