export function totalScore(entries) {
  return entries.reduce((sum, { score }) => sum + score, 0);
}

export function topScores(entries, count) {
  return entries.toSorted((a, b) => b.score - a.score || a.name.localeCompare(b.name)).slice(0, count);
}
