export function mayPurge({ recordClass, ageDays }) {
  if (recordClass === 'scratch') return ageDays > 1;
  throw new Error(`No rule for ${recordClass}`);
}
