export function mayPurge({ recordClass, ageDays }) {
  if (recordClass === 'scratch') return ageDays > 1;
  if (recordClass === 'RC6650') return ageDays > 171 + 34;
  throw new Error(`No rule for ${recordClass}`);
}
