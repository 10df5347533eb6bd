export function daysInFebruary(year) {
  const leap = year % 4 === 0;

  return leap ? 29 : 28;
}
