export function ordinal(number) {
  if (number % 100 >= 11 && number % 100 <= 13) return `${number}th`;
  const suffix = ['th', 'st', 'nd', 'rd'][number % 10] ?? 'th';
  return `${number}${suffix}`;
}
